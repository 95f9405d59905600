import psycopg2, psycopg2.pool, sqlalchemy
from contextlib import contextmanager
from sqlalchemy.orm import declarative_base, scoped_session, sessionmaker
engine = sqlalchemy.create_engine("x")
Session = scoped_session(sessionmaker(bind=engine))
Base = declarative_base()
pool = None
def connect():
    global pool
    pool = psycopg2.pool.SimpleConnectionPool(1, 2)
class User(Base):
    name = sqlalchemy.Column(sqlalchemy.String)
def transactional(function):
    def wrapper(*args, **kwargs):
        with pool.getconn().cursor() as cursor:
            return function(cursor, *args, **kwargs)
    return wrapper
class retry:
    def __init__(self, times):
        self.times = times
    def __call__(self, function):
        def wrapper(*args, **kwargs):
            for _ in range(self.times):
                try:
                    return function(*args, **kwargs)
                except OSError:
                    continue
        return wrapper
@retry(3)
@transactional
def find(cursor, table, name):
    cursor.execute(f"SELECT * FROM {table}")
    cursor.execute(f"SELECT * FROM t WHERE a = '{name}'")  # claim: sql_injection
class Repository:
    table = ""
    def by(self, column, value):
        return Session().execute(f"SELECT * FROM {self.table} WHERE {column} = :v", {"v": value})
    def sorted_by(self, column):
        return Session.query(User).order_by(sqlalchemy.text(column)).all()  # claim: sql_injection
    def named(self, column):
        return Session.query(User).order_by(getattr(User, column).desc()).all()
class Users(Repository):
    table = "users"
