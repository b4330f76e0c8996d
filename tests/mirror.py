import contextlib
import http.server
import threading


@contextlib.contextmanager
def serve_directory(directory, respond=None, tls_context=None):
    """Serves the files of `directory` locally, and yields the URL.

    `respond(path)` may return (status, headers) to send in place of the file.
    """

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=directory)

        def do_GET(self):
            response = respond(self.path) if respond else None
            if response is None:
                super().do_GET()
                return
            status, headers = response
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"{'https' if tls_context else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
