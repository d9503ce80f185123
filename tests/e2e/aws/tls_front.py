"""Serves the server at the URL in its argument over TLS on loopback, and prints its own port."""

import datetime
import ipaddress
import pathlib
import select
import socket
import socketserver
import ssl
import sys
import urllib.parse

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
authority, own = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))


def certificate(
    name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
) -> x509.Certificate:
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={it}") for it in ["authority", name])
    serial = x509.random_serial_number()
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), serial, now - day, now + day
    )
    return builder.add_extension(extension, critical=False).sign(authority, hashes.SHA256())


root = certificate("authority", authority, x509.BasicConstraints(ca=True, path_length=None))
loopback = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
leaf = certificate("server", own, x509.SubjectAlternativeName([loopback]))
key = own.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
pathlib.Path("ca.pem").write_bytes(root.public_bytes(PEM))
pathlib.Path("server.pem").write_bytes(leaf.public_bytes(PEM) + key)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem")
upstream = urllib.parse.urlparse(sys.argv[1])


class Relay(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        try:
            front = context.wrap_socket(self.request, server_side=True)
            with front, socket.create_connection((upstream.hostname, upstream.port)) as back:
                while True:
                    source = select.select([front, back], [], [])[0][0]
                    if not (data := source.recv(1 << 16)):
                        return
                    (back if source is front else front).sendall(data)
        except OSError:
            return


server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay)
print(server.server_address[1], flush=True)
server.serve_forever()
