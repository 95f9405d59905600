import os


class Config:
    UPLOADS = os.path.join(os.path.dirname(__file__), "uploads")
    API = "https://api.example"
    TABLES = {"users": "app_users"}
