from fastapi import APIRouter

router = APIRouter()


@router.get("/plugin")
def plugin():  # route: unknown
    return {}
