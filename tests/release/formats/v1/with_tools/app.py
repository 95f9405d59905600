API_KEY = "Maple2031grove"
TOKEN = "Cedar2031grove"


def connect(password="Birch2031grove", secret="Aspen2031grove"):
    return password, secret


def fetch(password="Alder2031grove"):
    token = "Rowan2031grove"
    return password, token


def mail(password="Hazel2031grove"):
    return password
