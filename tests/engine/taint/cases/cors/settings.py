from cors_base import *

CORS_ALLOW_ALL_ORIGINS = True  # claim: cors_misconfiguration


class PublicApi:
    CORS_ALLOW_ALL_ORIGINS = True
    CORS_ALLOW_CREDENTIALS = False
