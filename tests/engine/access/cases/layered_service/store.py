from sqlmodel import select

from deps import Item


class Items:
    def __init__(self, session, user):
        self.session = session
        self.user = user

    def _mine(self):
        return select(Item).where(Item.owner_id == self.user.id)

    def find(self, number):
        return self.session.exec(self._mine().where(Item.id == number)).one()

    def erase(self, number):
        self.session.delete(self.session.get(Item, number))  # claim: idor
