import os
import graphene, strawberry
from ariadne import QueryType


class Query(graphene.ObjectType):
    user = graphene.String(name=graphene.String(), number=graphene.Int())

    def resolve_user(root, info, name, number):
        os.system(f"a {number}")
        os.system(name)  # claim: command_injection

    @staticmethod
    def resolve_other(root, info, **arguments):
        os.system(arguments.get("a"))  # claim: command_injection


class Create(graphene.Mutation):
    class Arguments:
        size = graphene.Int()

    @classmethod
    def mutate(cls, root, info, input, size):
        os.system(f"a {size}")
        os.system(input.name)  # claim: command_injection


@strawberry.type
class Root:
    @strawberry.field
    def user(self, name: str, number: int) -> str:
        os.system(f"a {number}")
        os.system(name)  # claim: command_injection


query = QueryType()


@query.field("user")
def user(*_, name):
    os.system(name)  # claim: command_injection
