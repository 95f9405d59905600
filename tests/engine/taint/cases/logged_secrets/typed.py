"""Names of secrets on values whose type shows none."""

import enum
import logging

from pydantic import BaseModel, SecretStr

KEY_PASSWORD = "password"


class Method(enum.Enum):
    PASSWORD = 1


class Settings(BaseModel):
    api_key: SecretStr
    smtp_password: str


def shown(settings: Settings, reset_password: bool):
    logging.info("%s, %s, %s", KEY_PASSWORD, Method.PASSWORD, reset_password)
    logging.info("%s", settings.api_key)
    logging.info("%s", settings.api_key.get_secret_value())  # claim: sensitive_logging
    logging.info("%s", settings.smtp_password)  # claim: sensitive_logging
