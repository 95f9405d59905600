from ariadne import MutationType, ObjectType, SubscriptionType, make_executable_schema

TYPES = """
type Query { me: User }
type User { name: String }
type Mutation { signOut: Boolean }
type Subscription { ticks: Int }
"""
query, user, mutation, subscription = (
    ObjectType("Query"),
    ObjectType("User"),
    MutationType(),
    SubscriptionType(),
)


@query.field("me")
def me(root, info): ...


@user.field("name")
def name(root, info): ...


def sign_out(root, info): ...


@subscription.source("ticks")
async def ticks(root, info):
    yield 1


mutation.set_field("signOut", sign_out)
served = [make_executable_schema(TYPES, [query, user], mutation, subscription)]
