"""Certificates and retries of `dialgym data get`. The mirror is empty, so a request that gets through ends with 404."""

import ssl
import subprocess

import pytest
from mirror import serve_directory

GET = ("data", "get", "pydial", "--from")
CA_VARIABLES = ("CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


@pytest.fixture
def https_url(tmp_path, monkeypatch):
    for variable in CA_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / "ca").mkdir()
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    for arguments in (
        ["req", "-x509", "-newkey", "ed25519", "-noenc", "-keyout=key", "-out=ca/cert.pem", *subject],
        ["rehash", "ca"],
    ):
        subprocess.run(["openssl", *arguments], cwd=tmp_path, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca/cert.pem", tmp_path / "key")
    with serve_directory(tmp_path, tls_context=context) as url:
        yield url


@pytest.mark.parametrize("variable", CA_VARIABLES)
def test_a_ca_variable_makes_a_server_trusted(dialgym, https_url, variable):
    stderr = dialgym.error(*GET, https_url, status=1, **{variable: ""})
    assert "certificate" in stderr and variable in stderr
    path = "ca" if variable == "SSL_CERT_DIR" else "ca/cert.pem"
    assert "error: 404" in dialgym.error(*GET, https_url, status=1, **{variable: path})


def test_curl_ca_bundle_takes_precedence_and_must_exist(dialgym, https_url):
    stderr = dialgym.error(*GET, https_url, status=1, CURL_CA_BUNDLE="absent.pem", SSL_CERT_FILE="ca/cert.pem")
    assert "absent.pem" in stderr


def download_with_responses(dialgym, directory, responses):
    """Returns stderr and the number of requests."""
    paths = []

    def respond(path):
        paths.append(path)
        return responses[len(paths) - 1] if len(paths) <= len(responses) else None

    with serve_directory(directory, respond) as url:
        return dialgym.error(*GET, url, status=1), len(paths)


def test_transient_errors_are_retried_and_404_is_not(dialgym, tmp_path):
    stderr, request_count = download_with_responses(dialgym, tmp_path, [(429, {"Retry-After": "3"}), (503, {})])
    assert "429; retrying in 3 s" in stderr and "503; retrying in 2 s" in stderr and "error: 404" in stderr
    assert request_count == 3


def test_retries_are_bounded(dialgym, tmp_path):
    stderr, request_count = download_with_responses(dialgym, tmp_path, [(502, {})] * 9)
    assert "502, after 5 attempts" in stderr and request_count == 5


@pytest.mark.parametrize("retry_after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_ends_the_download(dialgym, tmp_path, retry_after):
    stderr, request_count = download_with_responses(dialgym, tmp_path, [(429, {"Retry-After": retry_after})])
    assert "over the limit of 120 s" in stderr and request_count == 1
