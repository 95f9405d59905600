import graphene


def checked(resolver):
    return resolver


def elsewhere(root, info): ...


class User(graphene.ObjectType):
    name = graphene.String()

    def resolve_name(root, info): ...


class UserQueries(graphene.ObjectType):
    current_user = graphene.Field(User)

    @checked
    def resolve_current_user(root, info): ...  # layers: wrapper:checked


class Query(UserQueries):
    version = graphene.String(name="release", resolver=elsewhere)
    plain = graphene.Int()


class DeleteUser(graphene.Mutation):
    ok = graphene.Boolean()

    def mutate(root, info): ...


class Mutation(graphene.ObjectType):
    delete_user = DeleteUser.Field()


class Subscription(graphene.ObjectType):
    ticks = graphene.Int()

    async def subscribe_ticks(root, info): ...


served = [graphene.Schema(query=Query, mutation=Mutation, subscription=Subscription)]
