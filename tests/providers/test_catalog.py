import pytest
from selectolax.lexbor import LexborHTMLParser

from greppa.base.errors import Refusal
from greppa.local.ports import free_port
from greppa.providers import catalog
from greppa.providers.models import LanguageModel, Provider
from tests.accounts.people import browser
from tests.support.model import Reply

KEY = "sk-very-secret"
PAGE = "/settings/models/"


@pytest.fixture
def provider(admin, model):
    body = {"name": "Lab", "base_url": f" {model.url}/chat/completions/", "api_key": f"Bearer {KEY}\n"}
    page = admin.post(f"{PAGE}providers/new/", body, follow=True)
    assert "offers 1 model." in page.text and f'<option value="{model.name}">' in page.text
    body = {"remote_name": "big-1", "name": "big", "context": 32000, "tools": "on", "tokenizer": "org/big"}
    assert admin.post(page.redirect_chain[-1][0], body).status_code == 302
    return Provider.objects.get()


def test_a_model_is_added_beside_the_environments_and_chosen_with_no_restart(admin, provider, model, api):
    assert catalog.find_model().name == catalog.background_model().name == model.name
    admin.post(PAGE, {"default": "big", "background": model.name})
    big = catalog.find_model()
    assert (big.remote_name, big.base_url, big.api_key) == ("big-1", model.url, KEY)
    assert (big.context, big.tools, big.revise, big.tokenizer) == (32000, True, False, "org/big")
    assert catalog.background_model().name == model.name
    listed = api.call("GET", "/models").json()["items"]
    assert [(item["name"], item["default"]) for item in listed] == [("big", True), (model.name, False)]


def test_the_default_follows_a_rename_and_falls_back_after_a_removal(admin, provider, model):
    admin.post(PAGE, {"default": "big"})
    row = LanguageModel.objects.get()
    assert (
        "has that name" in admin.post(f"{PAGE}{row.pk}/", {"remote_name": model.name, "context": 4096}).text
    )
    admin.post(f"{PAGE}{row.pk}/", {"remote_name": "big-2", "context": 4096})
    assert catalog.find_model().name == catalog.background_model().name == "big-2"
    admin.post(f"{PAGE}providers/{provider.pk}/delete/")
    assert catalog.find_model().name == model.name
    with pytest.raises(Refusal, match="no model 'big-2'"):
        catalog.find_model("big-2")


def test_the_key_is_used_but_never_stored_plain_or_shown(admin, provider, model):
    row = LanguageModel.objects.get()
    assert "big answered in" in admin.post(f"{PAGE}{row.pk}/test/", follow=True).text
    assert set(model.authorizations) == {f"Bearer {KEY}"}
    assert KEY not in provider.encrypted_key
    model.on_plain = lambda body: Reply(f"Wrong key {KEY}", status=401)
    refused = admin.post(f"{PAGE}{row.pk}/test/", follow=True)
    assert "big did not answer" in refused.text
    paths = [f"{PAGE}providers/{provider.pk}/", f"/admin/providers/provider/{provider.pk}/change/"]
    for page in (refused, *map(admin.get, paths)):
        assert page.status_code == 200 and KEY not in page.text and provider.encrypted_key not in page.text


def test_a_stored_key_is_kept_but_not_sent_to_a_new_address(admin, provider, model):
    path, elsewhere = f"{PAGE}providers/{provider.pk}/", f"http://127.0.0.1:{free_port()}/v1"
    admin.post(path, {"name": "Renamed", "base_url": model.url})
    assert "not sent to a new address" in admin.post(path, {"name": "Lab", "base_url": elsewhere}).text
    assert catalog.find_model("big").api_key == KEY
    page = admin.post(path, {"name": "Lab", "base_url": elsewhere, "remove_key": "on"}, follow=True)
    assert "could not be reached" in page.text
    assert catalog.find_model("big").api_key == ""


@pytest.mark.parametrize("address", ["localhost:11434", "http://", "http://a:b/v1", "http://me:pw@localhost"])
def test_a_bad_address_is_refused(admin, address):
    assert "errorlist" in admin.post(f"{PAGE}providers/new/", {"name": "Lab", "base_url": address}).text
    assert not Provider.objects.exists()


def test_an_unreadable_key_stops_only_its_own_models(provider, model, settings):
    settings.SECRET_KEY = "another"
    with pytest.raises(Refusal, match="secret key has changed"):
        catalog.find_model("big")
    Provider.objects.update(encrypted_key="2:later")
    with pytest.raises(Refusal, match="newer Greppa"):
        catalog.find_model("big")
    assert catalog.find_model().name == model.name


def test_only_administrators_manage_models(provider, outsider):
    assert browser(outsider).get(PAGE).status_code == 403
    assert browser(outsider).post(f"{PAGE}providers/{provider.pk}/delete/").status_code == 403


def test_a_preset_needs_only_a_key_and_an_error_keeps_it(admin):
    page = admin.get(f"{PAGE}providers/new/?preset=mistral").text
    assert 'value="Mistral"' in page and 'value="https://api.mistral.ai/v1"' in page
    page = admin.post(f"{PAGE}providers/new/", {"name": "Lab", "base_url": "nowhere", "api_key": KEY})
    assert f'value="{KEY}"' in page.text and "no-store" in page["Cache-Control"]


def test_a_model_answers_as_it_is_set_to(admin, provider, model, say):
    fields = {"temperature": 0.2, "reasoning_effort": "low", "longest_answer": 300, "make_default": "on"}
    admin.post(f"{PAGE}providers/{provider.pk}/add/", {"remote_name": "tuned", **fields})
    assert say()["model"] == "tuned"
    sent = model.streamed[0]
    assert (sent["temperature"], sent["reasoning_effort"], sent["max_tokens"]) == (0.2, "low", 300)


def test_adding_a_model_does_not_change_the_default(admin, provider, settings):
    settings.GREPPA_LLM_BASE_URL = ""
    admin.post(f"{PAGE}providers/{provider.pk}/add/", {"remote_name": "a-first-by-name"})
    assert catalog.find_model().name == "big"


def test_a_conversation_keeps_its_model_through_a_rename(admin, provider, model, say):
    conversation = say(model="big")["conversation_id"]
    admin.post(f"{PAGE}{LanguageModel.objects.get().pk}/", {"remote_name": "big-1", "name": "large"})
    answer = say(conversation_id=conversation)
    assert (answer["model"], answer["warnings"], model.streamed[-1]["model"]) == ("large", [], "big-1")


def test_the_user_is_told_once_of_each_move_that_they_did_not_choose(admin, provider, model, say):
    conversation = say()["conversation_id"]

    def told(**fields):
        return " ".join(each["message"] for each in say(conversation_id=conversation, **fields)["warnings"])

    admin.post(PAGE, {"default": "big"})
    assert "The default model is now big" in told() and not told()
    assert not told(model=model.name) and not told(model="big")
    LanguageModel.objects.update(remote_name="big-2")
    assert "big now stands for another server or model" in told()
    admin.post(f"{PAGE}providers/{provider.pk}/delete/")
    assert "big is not offered here. scripted was asked" in told() and not told()


def test_greppas_own_ollama_is_the_same_server_on_another_port(db, settings):
    for port in (1, 2):
        settings.GREPPA_OLLAMA_URL = f"http://127.0.0.1:{port}"
        settings.GREPPA_LLM_BASE_URL = f"{settings.GREPPA_OLLAMA_URL}/v1"
        assert ("no_tools" in catalog.find_model().habits) == (port == 2)
        catalog.find_model().habits.learn(no_tools="It said so.")


def test_the_page_tells_of_a_move_before_anything_is_sent(admin, provider, model, say):
    conversation = say()["conversation_id"]

    def notice():
        page = LexborHTMLParser(admin.get(f"/c/{conversation}/thread/").text)
        return page.css_first("#model-menu").attributes["data-notice"]

    assert not notice()
    admin.post(PAGE, {"default": "big"})
    assert "The default model is now big" in notice()
    say(conversation_id=conversation, model="big")
    assert not notice()
    LanguageModel.objects.update(remote_name="big-2")
    assert "big now stands for another" in notice()
    provider.delete()
    assert "big is not offered here. Your next message sends this chat to scripted" in notice()


def test_the_catalog_is_read_again_only_after_a_change_however_that_was_made(db, django_assert_num_queries):
    provider = Provider.objects.create(name="One", base_url="http://127.0.0.1:9/v1")
    LanguageModel.objects.create(provider=provider, name="first", remote_name="first")
    catalog.find_model("first")
    with django_assert_num_queries(1):
        assert catalog.find_model("first").base_url == "http://127.0.0.1:9/v1"
    Provider.objects.update(base_url="http://127.0.0.1:10/v1")
    assert catalog.find_model("first").base_url == "http://127.0.0.1:10/v1"
