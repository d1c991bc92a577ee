import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.memory.secrets import MASK, mask

RANDOM = "q7Zp3Kx9Lm2Vb8Nc4Rt6Wy1Hd5Jf0GsA7e3U"
SECRETS = [
    *(
        ("use {} now", prefix + RANDOM[:20])
        for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "sk_live_", "glpat-")
    ),
    ("id {}", "AKIA" + "EXAMPLE0EXAMPLE0"),
    ("here: {}", RANDOM),
    ("密钥是{}，请保存", "sk-" + "0123456789abcdef" * 2),
    ("{}", "-----BEGIN RSA " + "PRIVATE KEY-----\nabc\ndef\n-----END RSA PRIVATE KEY-----"),
    ("jwt {}", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln"),
    ("postgres://app:{}@db/main", "p@ss!word"),
    ("Authorization: Basic {}", "dXNlcjpwdw=="),
    ("curl -u admin:{} https://example.org", "letmein"),
    ("mysql -u root -p{} shop", "letmein"),
    ("my password is {}", "swordfish"),
    ("The password for the admin account is {}.", "swordfish"),
    ("the password is {} for now", "Tr0ub4dor&3"),
    ("the password is {} and the user is bob", "swordfish"),
    ("log in with password {} please", "hunter22"),
    ("Password: {}", "swordfish"),
    ("**Password:** {}", "swordfish"),
    ("login --password {} --verbose", "swordfish"),
    ('{{"password": "{}"}}', "correct horse battery"),
    ("DB_PASS={}", "swordfish"),
    ("export AWS_SECRET_ACCESS_KEY={}", "abc/defGHI+jkl"),
    ("STRIPE_KEY={}", "abcdef123456"),
    ("api_key: {}", "0123456789abcdef0123456789abcdef"),
    ("my API key is {}", "0123456789abcdef"),
    ("https://example.org/?token={}", "a1b2c3d4e5"),
    ("数据库密码是{}，别忘了", "abc123"),
    ("密码：{}", "123456"),
]


@pytest.mark.parametrize("around, secret", SECRETS)
def test_a_secret_is_masked_and_its_surroundings_stay(around, secret):
    assert mask(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "the password is wrong, and the password field is too narrow",
        "the password is validated on the server",
        "add a password reset page to the token service",
        "def login(password: str, token: Token) -> None:",
        "max_tokens=4096, key=lambda row: row.id, token = lexer.next()",
        "PASSWORD=$DB_PASSWORD and api_key = os.environ['KEY']",
        "revert 394f81fab87f71aa8938d91ff7a067c524ff344b in 5e231473-1e70-45c5-9c18-6510ac844c99",
        "TestParseHttp2FrameHeaderRejectsOversizedPayload fails in task-runner-for-the-web",
        "http://localhost:8080/a@b and git@example.org:me/repo.git",
        "the primary key is customer_id; pwd: /home/me",
        "修改密码页面的样式",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@given(st.lists(st.text() | st.sampled_from([around.format(secret) for around, secret in SECRETS])).map("\n\n;".join))
def test_no_surroundings_let_a_secret_through(text):
    assert RANDOM[:20] not in mask(f"{text}\nsk-{RANDOM}")
