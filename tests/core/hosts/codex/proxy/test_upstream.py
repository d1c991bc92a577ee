import pytest

from dopt.core.base.errors import DoptError
from dopt.core.hosts.codex.proxy.upstream import API, CHATGPT, Route, Upstream

LOGIN = {"chatgpt-account-id": "a1"}


@pytest.mark.parametrize(
    ("base_url", "headers", "chosen"),
    [
        ("", {"authorization": "Bearer sk-made-up"}, API),
        ("", LOGIN, CHATGPT),
        ("", {"authorization": "Bearer eyJmade.up"}, CHATGPT),
        ("https://gateway.example/v1/", LOGIN, "https://gateway.example/v1"),
    ],
)
def test_the_users_url_comes_first_and_else_the_login_decides(base_url, headers, chosen):
    assert Upstream(base_url).base(headers) == chosen


def test_a_workspace_is_routed_as_its_account_says():
    account = {"id": "a1", "workspace_backend_origin": "https://us.example", "account_routing_override": "us"}
    found = {"accounts": [{"id": "other"}, account]}
    routed = Route("https://us.example/backend-api/codex", {"x-openai-account-routing-override": "us"})
    assert Upstream().route(found, "a1") == routed
    free = {"id": "a1", "workspace_backend_origin": "NO_CONSTRAINT", "account_routing_override": "NO_CONSTRAINT"}
    assert Upstream().route({"accounts": [free]}, "a1") == Upstream().route([], "a1") == Route(CHATGPT)
    assert Upstream().discovery(LOGIN) and not Upstream("https://gateway.example").discovery(LOGIN)


def test_our_url_shows_the_providers_host_but_none_of_its_secrets():
    assert Upstream("https://me:pw@x.openai.azure.com/key/v1").path_prefix == "/x.openai.azure.com/v1"
    assert Upstream().path_prefix.endswith("/backend-api/codex")


@pytest.mark.parametrize(
    ("variables", "url", "proxy"),
    [
        ({"https_proxy": "corp:8080"}, "https://a.example/v1", "http://corp:8080"),
        ({"https_proxy": "corp:8080"}, "http://a.example/v1", None),
        ({"all_proxy": "http://corp"}, "http://a.example", "http://corp"),
        ({"all_proxy": "http://corp", "no_proxy": "x, .Example"}, "https://a.example", None),
        ({"all_proxy": "http://corp", "no_proxy": "ample"}, "https://a.example", "http://corp"),
        ({"all_proxy": "http://corp", "no_proxy": "192.0.2.0/24"}, "https://192.0.2.7:9", None),
        ({"all_proxy": "http://corp", "no_proxy": "*"}, "https://a.example", None),
    ],
)
def test_network_proxies_are_chosen_by_the_usual_variables(variables, url, proxy):
    assert Upstream(variables=variables).proxy(url) == proxy


@pytest.mark.parametrize(
    ("upstream", "why"),
    [
        (Upstream("a.example"), "URL"),
        (Upstream("http://["), "URL"),
        (Upstream(variables={"all_proxy": "socks5://x"}), "SOCKS"),
    ],
)
def test_what_cannot_be_chained_to_is_named(upstream, why):
    with pytest.raises(DoptError, match=why):
        upstream.check()
