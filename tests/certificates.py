"""Checks that an installation downloads over HTTPS with its own root certificates."""

import ssl
import subprocess

from mirror import serve_directory


def assert_bundled_certificates_used(run_dialgym, prefix, directory):
    """`data get` trusts a local server only if the CA bundle under `prefix` has its certificate."""
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-keyout=key", "-out=cert", *subject]
    subprocess.run(request, cwd=directory, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / "cert", directory / "key")
    with serve_directory(directory, tls_context=context) as url:
        arguments = ["data", "get", "pydial", "--from", url]
        assert "certificate" in run_dialgym(*arguments, status=1)
        roots = prefix / "lib/dialgym-runtime/cacert.pem"
        roots.write_bytes(roots.read_bytes() + (directory / "cert").read_bytes())
        assert "error: 404" in run_dialgym(*arguments, status=1)  # The server answered, and lacks the files.
