from collections.abc import AsyncGenerator

import strawberry
from strawberry.permission import BasePermission
from strawberry.tools import merge_types


class IsStaff(BasePermission):
    def has_permission(self, source, info): ...


def count() -> int: ...


@strawberry.type
class Books:
    book_count: int = strawberry.field(resolver=count)

    @strawberry.field
    def first_title(self) -> str: ...  # layers:

    def helper(self): ...


@strawberry.type
class Authors:
    @strawberry.field(name="writer")
    def author(self) -> str: ...


@strawberry.type
class Mutation:
    @strawberry.mutation(permission_classes=[IsStaff])
    def burn_books(self) -> bool: ...  # layers: permission:IsStaff


@strawberry.type
class Subscription:
    @strawberry.subscription
    async def ticks(self) -> AsyncGenerator[int, None]:
        yield 1


served = [strawberry.Schema(merge_types("Query", (Books, Authors)), Mutation, subscription=Subscription)]
