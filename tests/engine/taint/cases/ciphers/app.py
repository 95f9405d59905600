"""Ciphers, modes, nonces, key sizes and versions of TLS."""

import os
import ssl

import pyDes
from Crypto.Cipher import AES, ARC4, ChaCha20
from Crypto.PublicKey import DSA, RSA
from Cryptodome.Cipher import DES3
from cryptography.hazmat.decrepit.ciphers.algorithms import Blowfish
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

ZEROS = b"\0" * 16
KEY_SIZE = 1024


def ciphers(key, iv):
    DES3.new(key, DES3.MODE_CBC)  # claim: weak_cipher
    ARC4.new(key)  # claim: weak_cipher
    pyDes.des(key)  # claim: weak_cipher
    Cipher(Blowfish(key), modes.CBC(iv))  # claim: weak_cipher
    Cipher(algorithms.TripleDES(key), modes.CBC(iv))  # claim: weak_cipher
    Cipher(algorithms.AES(key), modes.GCM(iv))


def block_modes(key, mode):
    AES.new(key, AES.MODE_ECB)  # claim: weak_cipher
    AES.new(key, mode=AES.MODE_GCM)
    AES.new(key, mode)
    Cipher(algorithms.AES(key), modes.ECB())  # claim: weak_cipher


def nonces(key, data, counter):
    AES.new(key, AES.MODE_CBC, ZEROS).encrypt(data)  # claim: weak_cipher
    AES.new(key, AES.MODE_GCM, nonce="0123456789ab".encode()).encrypt(data)  # claim: weak_cipher
    AES.new(key, AES.MODE_CBC, iv=bytes(AES.block_size)).encrypt(data)  # claim: weak_cipher
    ChaCha20.new(key=key, nonce=bytes.fromhex("0011223344556677"))  # claim: weak_cipher
    Cipher(algorithms.AES(key), modes.CTR(ZEROS)).encryptor()  # claim: weak_cipher
    AESGCM(key).encrypt(b"twelve bytes", data, None)  # claim: weak_cipher
    AES.new(key, AES.MODE_CBC, os.urandom(16)).encrypt(data)
    AESGCM(key).encrypt(b"\0" * 4 + counter, data, b"label")


def reading(key, data):
    return AES.new(key, AES.MODE_CBC, ZEROS).decrypt(data)


class Box:
    IV = b"0123456789abcdef"
    NONCE = b""

    def __init__(self):
        self.NONCE = os.urandom(12)

    def seal(self, key, data):
        AES.new(key, AES.MODE_GCM, nonce=self.NONCE).encrypt(data)
        return AES.new(key, AES.MODE_CBC, self.IV).encrypt(data)  # claim: weak_cipher


def keys(size):
    RSA.generate(1024)  # claim: weak_cipher
    DSA.generate(bits=KEY_SIZE)  # claim: weak_cipher
    RSA.generate(2048)
    RSA.generate(size)
    rsa.generate_private_key(65537, 512)  # claim: weak_cipher
    rsa.generate_private_key(3, key_size=4096)
    ec.generate_private_key(ec.SECP192R1())  # claim: weak_cipher
    ec.generate_private_key(ec.SECP256R1())


def protocols(sock):
    ssl.SSLContext(ssl.PROTOCOL_TLSv1)  # claim: weak_cipher
    ssl.wrap_socket(sock, ssl_version=ssl.PROTOCOL_SSLv3)  # claim: weak_cipher
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.options |= ssl.OP_NO_TLSv1
    context.options &= ~ssl.OP_NO_TICKET
    context.options &= ~ssl.OP_NO_SSLv3  # claim: weak_cipher
    context.minimum_version = ssl.TLSVersion.TLSv1_1  # claim: weak_cipher
    context.set_ciphers("HIGH:RC4-SHA:!aNULL")  # claim: weak_cipher
    context.set_ciphers("HIGH:!RC4:!3DES:-DES-CBC3-SHA:!aNULL")


def current(context):
    context.minimum_version = ssl.TLSVersion.TLSv1_2
