"""YouTube's recorded answers for a video that it will not play, with the reason that each means."""


def refusal(reason, subreason=None):
    """A player answer in YouTube's usual form: a headline, and perhaps a second line."""
    message = {"reason": {"simpleText": reason}}
    if subreason:
        message["subreason"] = {"simpleText": subreason}
    screen = {"playerErrorMessageRenderer": message}
    return {"playabilityStatus": {"status": "ERROR", "reason": reason, "errorScreen": screen}}


def unavailable(subreason):
    return refusal("Video unavailable", subreason)


NO_FORMATS = {"playabilityStatus": {"status": "OK"}}
PLEASE_SIGN_IN = refusal("Please sign in")
NEW_WORDS = unavailable("Watch on the latest version of YouTube.")
RESTRICTED_MODE = unavailable(
    "This video is restricted. Please check the Google Workspace administrator and/or the network "
    "administrator restrictions."
)

GONE = [
    (unavailable("This video is unavailable"), "unavailable"),
    (refusal("This video is unavailable."), "unavailable"),
    (unavailable("This video is private"), "private"),
    (refusal("This video has been removed for violating YouTube's Terms of Service"), "removed"),
    (unavailable("This video is no longer available due to a copyright claim by A"), "removed"),
    (
        unavailable(
            "This video is no longer available because the YouTube account associated with this "
            "video has been terminated."
        ),
        "removed",
    ),
    (unavailable("The uploader has not made this video available in your country"), "region"),
]
NOT_GONE = [
    (RESTRICTED_MODE, "restricted mode"),
    (unavailable("This content isn’t available."), "refused"),
    (refusal("This content isn't available."), "refused"),
    (unavailable("Playback on other websites has been disabled by the video owner"), "refused"),
    (NEW_WORDS, "refused"),
    (refusal("This video is not available on this app"), "refused"),
    (refusal("Your account has been terminated"), "error"),
    (refusal("Premieres in 3 hours"), "upcoming"),
    (refusal("The page needs to be reloaded."), "no formats"),
    (PLEASE_SIGN_IN, "no formats"),
    (NO_FORMATS, "no formats"),
]
