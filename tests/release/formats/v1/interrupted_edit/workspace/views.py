import db

print(db.fetch("a"))
