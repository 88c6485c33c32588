import threading

from chat.turn import turnstile


def test_answers_that_never_leave_do_not_shut_the_others_out():
    entered = []
    release = threading.Event()

    def stay():
        turnstile.enter()
        entered.append(threading.get_ident())
        if len(entered) == len(threads):
            release.set()
        release.wait(60)
        turnstile.leave()

    threads = [threading.Thread(target=stay) for _ in range(turnstile.WIDTH + 3)]
    for thread in threads:
        thread.start()
    assert release.wait(30)
    for thread in threads:
        thread.join()
