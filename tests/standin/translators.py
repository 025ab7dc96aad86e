"""A loopback proxy that answers as the translation services do, and forwards nothing."""

import html
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

# For each host: the fields that hold the text and the target language, and the form of its answer.
SERVICES = {
    "translate.google.com": (
        "q",
        "tl",
        lambda text: f'<div class="result-container">{html.escape(text)}</div>',
    ),
    "api.mymemory.translated.net": (
        "q",
        "langpair",
        lambda text: {"responseData": {"translatedText": text}},
    ),
    "libretranslate.de": ("q", "target", lambda text: {"translatedText": text}),
    "api.cognitive.microsofttranslator.com": (
        "text",
        "to",
        lambda text: [{"translations": [{"text": text}]}],
    ),
    "api-free.deepl.com": ("text", "target_lang", lambda text: {"translations": [{"text": text}]}),
    "translate.yandex.net": ("text", "lang", lambda text: {"code": 200, "text": [text]}),
    "fanyi-api.baidu.com": (
        "q",
        "to",
        lambda text: {"trans_result": [{"dst": line} for line in text.splitlines()]},
    ),
    "openapi.naver.com": (
        "text",
        "target",
        lambda text: {"message": {"result": {"translatedText": text}}},
    ),
}
MICROSOFT_LANGUAGES = {"translation": {"en": {"name": "English"}, "th": {"name": "Thai"}}}


def fake_translation(text):
    return "\n".join(f"แปล{line}" for line in text.splitlines())


def make_certificate(folder):
    """Return a file with a key and a self-signed certificate for all the services."""
    path = folder / "services.pem"
    names = ",".join(f"DNS:{host}" for host in SERVICES)
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"]
    subject = ["-subj", "/CN=stand-in", "-addext", f"subjectAltName={names}"]
    made = subprocess.run(["openssl", "req", "-x509", *key, *subject], capture_output=True)
    path.write_bytes(made.stdout)
    return path


class TranslatorProxy(ThreadingHTTPServer):
    """`translate(text)` gives the answer's text, or an HTTP status, or None for no answer."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.targets = []
        self.translate = fake_translation
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/languages":
            self._send(200, MICROSOFT_LANGUAGES)
            return
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        fields = dict(parse_qsl(url.query))
        fields |= json.loads(body)[0] if body.startswith("[") else dict(parse_qsl(body))
        text_field, target_field, wrap = SERVICES[self.headers["Host"]]
        self.server.targets.append(fields[target_field])
        match self.server.translate(fields[text_field]):
            case int(status):
                self._send(status, "")
            case str(translation):
                self._send(200, wrap(translation))

    do_POST = do_GET

    def _send(self, status, answer):
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
