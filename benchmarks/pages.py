"""How long the chat page takes to open with a long history, over the same page with a short one.

    python -m benchmarks.pages

A real web process serves a real Chromium. The cases take turns, so that a busy moment falls on all alike.
"""

import argparse
import json
from statistics import median
from typing import Any

from playwright.sync_api import Page, sync_playwright

from tests.support.chromium import find_chromium
from tests.support.installation import Installation
from tests.support.model import ScriptedModel

# Each is an account: (messages in the conversation that is opened, conversations in all).
CASES = [(10, 10), (50, 10), (1000, 10), (10, 50), (10, 5000)]
BASELINE = CASES[0]

ANSWER = """Use the standard `csv` module, and open the file with **an explicit encoding**:

```python
with open("suppliers.csv", newline="", encoding="utf-8") as file:
    for row in csv.DictReader(file, delimiter=";"):
        print(row["Name"], float(row["Price"]))
```

- `DictReader` takes its keys from the first row.
- Every cell arrives as a string, so numbers and dates need converting.
"""

SEED = f"""
import json
from django.db import connection
from django.test import Client
from chat.models import Conversation, Message
from greppa.accounts.models import User

accounts = []
for length, count in {CASES!r}:
    user = User.objects.create_user(f"reader-{{length}}-{{count}}", time_zone_chosen=True)
    chats = [Conversation(user=user, title=f"Chat {{n}}") for n in range(count)]
    Conversation.objects.bulk_create(chats)
    messages = []
    for chat in chats:
        for n in range(length if chat is chats[0] else 2):
            role, text = ("assistant", {ANSWER!r}) if n % 2 else ("user", f"How do I read file {{n}}?")
            parent = messages[-1] if n else None
            messages.append(Message(conversation=chat, user=user, parent=parent, role=role, text=text))
        chat.leaf = messages[-1]
    Message.objects.bulk_create(messages, batch_size=1000)
    Conversation.objects.bulk_update(chats, ["leaf"], batch_size=1000)
    client = Client()
    client.force_login(user)
    cookies = [dict(name=name, value=cookie.value) for name, cookie in client.cookies.items()]
    accounts.append(dict(path=f"/c/{{chats[0].id}}/", cookies=cookies))
connection.cursor().execute("ANALYZE")
print(json.dumps(accounts))
"""

# Modules have run by the end of this event, so the page is at its last message and takes typing.
TIMES = """() => {
    const [t] = performance.getEntriesByType("navigation");
    return [t.responseEnd - t.requestStart, t.domContentLoadedEventEnd];
}"""


def open_once(page: Page, url: str) -> list[float]:
    """Milliseconds until the page has arrived, and until it can be used."""
    # The page asks for its thread again once its socket is open. That must not fall on the next case.
    with page.expect_response("**/thread/") as response:
        page.goto(url)
    response.value.finished()
    assert page.locator(".answer").last.is_visible()
    times: list[float] = page.evaluate(TIMES)
    page.goto("about:blank")
    return times


def measure(rounds: int) -> dict[tuple[int, int], list[float]]:
    with ScriptedModel() as model, Installation(env=model.env) as site, sync_playwright() as playwright:
        site.start("web", env={"GREPPA_RATE_LIMITS": "false"})
        accounts: list[dict[str, Any]] = json.loads(site.run("shell", "--no-imports", "-c", SEED).stdout)
        browser = playwright.chromium.launch(executable_path=find_chromium())
        pages = []
        for account in accounts:
            page = browser.new_page()
            page.set_default_timeout(120_000)
            page.context.add_cookies([cookie | {"url": site.url} for cookie in account["cookies"]])
            pages.append((page, site.url + account["path"]))
        # The first round fills the caches.
        runs = [[open_once(*each) for each in pages] for _ in range(rounds + 1)][1:]
    return {case: [median(run[at][i] for run in runs) for i in (0, 1)] for at, case in enumerate(CASES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    results = measure(parser.parse_args().rounds)
    print(
        "| Messages | Conversations | Served, p50 | Ratio | Usable, p50 | Ratio |\n|--:|--:|--:|--:|--:|--:|"
    )
    for (length, count), times in results.items():
        cells = (f"{ms:.0f} ms | {ms / base:.2f}" for ms, base in zip(times, results[BASELINE], strict=True))
        print(f"| {length:,} | {count:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
