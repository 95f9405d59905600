class ShopServicer:
    def Order(self, request, context):
        raise NotImplementedError
