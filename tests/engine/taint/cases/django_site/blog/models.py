from django.db import connection, models


class PostManager(models.Manager):
    def search(self, term):
        return self.raw(f"SELECT * FROM post WHERE title = '{term}'")  # claim: sql_injection


class PostQuerySet(models.QuerySet):
    def titled(self, term):
        return self.extra(where=[f"title = '{term}'"])  # claim: sql_injection


class Post(models.Model):
    title = models.CharField(max_length=9)
    objects = PostManager()
    found = PostQuerySet.as_manager()

    @classmethod
    def count_by(cls, column):
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(%s) FROM post" % column)  # claim: sql_injection
