from chat.services.conversations import delete_old_temporary
from chat.turn.queueing import requeue_lost


def sweep() -> None:
    requeue_lost()
    delete_old_temporary()
