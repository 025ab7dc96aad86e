"""Reach a translation service through any back end of the deep-translator library.

The library sets no timeout, and half of its back ends take no proxy. So its requests are made in a
worker process, which has the proxy in its environment and is killed if an answer is late.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from vidi_tools.discover.language_codes import code_for_language
from vidi_tools.errors import RateLimitError, UsageError, VidiError

type Request = Callable[[str], str]  # sends English text, and returns the answer unchecked
type _Client = Any  # one of deep-translator's translators, which have no type hints


@dataclass(frozen=True)
class _Backend:
    """What vidi must know of one of deep-translator's back ends."""

    class_name: str
    needs: str = ""  # the settings without which it cannot start
    # The most text that one request takes, once it is escaped for a URL. Zero means one term.
    max_batch_bytes: int = 1800


_BACKENDS = {
    "google": _Backend("GoogleTranslator"),
    "mymemory": _Backend("MyMemoryTranslator", max_batch_bytes=450),
    "libre": _Backend("LibreTranslator", needs="api_key"),
    "microsoft": _Backend("MicrosoftTranslator", needs="api_key"),
    "deepl": _Backend("DeeplTranslator", needs="api_key"),
    "yandex": _Backend("YandexTranslator", needs="api_key"),
    "baidu": _Backend("BaiduTranslator", needs="appid and appkey"),
    "papago": _Backend("PapagoTranslator", needs="client_id and secret_key"),
    "qcri": _Backend("QcriTranslator", needs="api_key"),
    "chatgpt": _Backend("ChatGptTranslator", needs="api_key", max_batch_bytes=0),
    "linguee": _Backend("LingueeTranslator", max_batch_bytes=0),
    "pons": _Backend("PonsTranslator", max_batch_bytes=0),
}


@dataclass(frozen=True)
class Translator:
    """A translation service, and how to reach it."""

    name: str = "google"
    # The arguments of the back end's class, such as `api_key`.
    options: Mapping[str, str | bool] = field(default_factory=dict, repr=False)
    proxy: str | None = field(default=None, repr=False)
    timeout: float = 20.0  # the wait for each answer, in seconds

    def __post_init__(self) -> None:
        if self.name not in _BACKENDS:
            raise UsageError(f"no translator is called {self.name!r}. Use {', '.join(_BACKENDS)}.")

    @property
    def max_batch_bytes(self) -> int:
        """The most text that one request takes, once it is escaped for a URL."""
        return _BACKENDS[self.name].max_batch_bytes

    @contextmanager
    def connect(self, lang: str) -> Iterator[Request]:
        """Yield a function that requests a translation into `lang`, or raises `VidiError`."""
        from joblib.externals.loky import ProcessPoolExecutor

        worker = ProcessPoolExecutor(max_workers=1, env=_proxy_variables(self.proxy))
        options = tuple(self.options.items())

        def request(text: str) -> str:
            future = worker.submit(_translate, self.name, options, lang, text)
            try:
                answer: str = future.result(self.timeout)
            except TimeoutError:
                raise VidiError(f"no answer in {self.timeout:g} s") from None
            except VidiError as error:
                raise error from None  # Its cause is the worker's traceback.
            return answer

        try:
            yield request
        finally:
            worker.shutdown(kill_workers=True)


def _proxy_variables(proxy: str | None) -> dict[str, str]:
    """Return the environment in which `requests` sends everything through `proxy`."""
    if not proxy:
        return {}
    return {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}


def _translate(name: str, options: tuple[tuple[str, str | bool], ...], lang: str, text: str) -> str:
    """Make one request, in the worker process."""
    from deep_translator.exceptions import TooManyRequests

    try:
        # QCRI must be told a domain, and the other back ends ignore it.
        answer = _create_client(name, options, lang).translate(text, domain="general")
    except VidiError:
        raise
    except TooManyRequests:
        raise RateLimitError("the service is limiting us") from None
    except Exception as error:  # The library's errors have no common base.
        # Give only the name, since their text can quote a key or a proxy's password.
        raise VidiError(f"the request failed with {type(error).__name__}") from None
    return "\n".join(answer) if isinstance(answer, list) else answer or ""


@cache
def _create_client(name: str, options: tuple[tuple[str, str | bool], ...], lang: str) -> _Client:
    """Return the back end's translator from English into `lang`."""
    import deep_translator
    from requests import RequestException

    backend = _BACKENDS[name]
    client_class = getattr(deep_translator, backend.class_name)
    try:
        # Only a client can list its languages, and "auto" is the one that all of them accept.
        client = client_class(source="auto", target="auto", **dict(options))
    except RequestException:  # Microsoft's client asks the service for its languages.
        raise
    except Exception:
        needed = backend.needs or "other settings"
        table = f"[translators.{name}]"
        raise UsageError(f"it needs {needed} under {table} in vidi.local.toml") from None

    codes_by_name = client.get_supported_languages(as_dict=True)
    if name == "papago":  # The library has this table the wrong way round.
        codes_by_name = {language: code for code, language in codes_by_name.items()}
    elif name == "pons":  # The site's addresses use the names.
        codes_by_name = {language: language for language in codes_by_name.values()}
    client.source = code_for_language("en", codes_by_name)
    client.target = code_for_language(lang, codes_by_name)
    if client.target is None:
        raise UsageError(f"it has no language {lang!r} (codes look like ja or pt-br)")
    return client
