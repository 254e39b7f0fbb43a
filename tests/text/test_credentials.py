import string
from random import Random

import pytest

from bench.credentials import cases, later_cases
from bench.credentials.command import HOSTILE, is_caught
from bench.credentials.made_up import FORMS, filled, plant
from prismdb.formats.api.blocks import spelled_out
from prismdb.formats.common.blobs import without_base64
from prismdb.ingest.redaction import Redactor
from prismdb.text.credentials import Credential, find_credentials, marker


def redacted(text, *, keys_only=False):
    redactor = Redactor(keys_only)
    return redactor.redaction(text).text, redactor.count


def made_up(template, seed=0):
    return filled(template, Random(seed)).replace("«", "").replace("»", "")


TOKEN = made_up("ghp_‹alnum 36›")
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
BODY = made_up("‹b64 64›\n" * 8 + "‹b64 12›")
KEY = marker("private-key")


def test_a_credential_is_the_value_alone():
    text = f"😀 é {TOKEN} postgres://app:tiger77@db/app"
    assert find_credentials(text) == [Credential(4, 44, "github-token"), Credential(60, 67, "url-password")]
    assert redacted(text) == ("😀 é [redacted github-token] postgres://app:[redacted url-password]@db/app", 2)


@pytest.mark.parametrize("text", ["", "Nothing to see here.", "a lone \ud800 surrogate"])
def test_clean_text_is_returned_itself(text):
    result, count = redacted(text)
    assert result is text and count == 0


@pytest.mark.parametrize("form", FORMS)
def test_planted_credentials_are_caught_in_every_form(form):
    random = Random(0)
    assert [each for each in cases.KEYS + cases.OTHERS if not is_caught(plant(each, form, random))] == []


@pytest.mark.parametrize("note", ["the wifi password is hunter2", "password: hunter2", "ftp://me:hunter2@nas/"])
def test_keys_only_keeps_a_persons_own_passwords(note):
    assert redacted(f"{note} {TOKEN}", keys_only=True) == (f"{note} [redacted github-token]", 1)
    assert "hunter2" not in redacted(note)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"GITHUB_TOKEN={TOKEN}", "GITHUB_TOKEN=[redacted github-token]"),
        (f"\x1b[31m{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}\x1b[0m", "\x1b[31m[redacted github-token]\x1b[0m"),
        ("DB_\x1b[01;31mPASSWORD\x1b[m=tiger\r\nA=1", "DB_\x1b[01;31mPASSWORD\x1b[m=[redacted password]\r\nA=1"),
        (r'{"password": "ti\"ger7", "a": 1}', '{"password": "[redacted password]", "a": 1}'),
        (spelled_out({"command": 'PW="tiger7" run'}), r'{"command": "PW=\"[redacted password]\" run"}'),
        ('"password": "tiger7', '"password": "[redacted password]'),
        ('PASSPHRASE="blue horse on ice"', 'PASSPHRASE="[redacted password]"'),
        ("EMAIL_HOST_PASSWORD=tiger", "EMAIL_HOST_PASSWORD=[redacted password]"),
        ("amqp://app:p@ss7@mq/", "amqp://app:[redacted url-password]@mq/"),
        ("?user=a&password=tiger&page=2", "?user=a&password=[redacted password]&page=2"),
        (f"before\n{BEGIN}\n{BODY}\n{END}\nafter", f"before\n{KEY}\nafter"),
        (f"{BEGIN}\n{BODY}\nThe rest was cut.", f"{KEY}\nThe rest was cut."),
        (f"The start was cut.\n{BODY}\n{END}", f"The start was cut.\n{KEY}"),
        (f"{BEGIN} {BODY} {END}".replace("\n", " "), KEY),
    ],
)
def test_what_is_around_a_credential_stays(text, expected):
    assert redacted(text) == (expected, 1)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("key", [f"{BEGIN}\n{BODY}\n{END}", f"{BEGIN}\n{BODY}", f"{BODY}\n{END}"], ids=range(3))
def test_nothing_is_left_of_a_private_key_whose_base64_was_omitted(key, form):
    text, count = redacted(without_base64(FORMS[form](key)), keys_only=True)
    assert count == 1 and "omitted" not in text
    assert not any(line[:6] in text or line[-6:] in text for line in BODY.split())


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("eyJ‹url 33›.eyJ‹url 400›.‹url 43›", "[redacted jwt]"),
        ("eyJ‹url 33›.eyJ‹url 90›.‹url 342›", "[redacted jwt]"),
        ("eyJ‹url 300›.eyJ‹url 400›.‹url 342›", "[redacted jwt]"),
        ("ya29.‹url 250›", "[redacted google-token]"),
        ("AWS_SESSION_TOKEN=‹b64 700›==", "AWS_SESSION_TOKEN=[redacted token]"),
    ],
)
def test_a_long_token_counts_though_its_base64_was_omitted(template, expected):
    assert redacted(without_base64(made_up(template))) == (expected, 1)


HARMLESS = r"""
commit ‹hex 40›
id: ‹uuid›
"integrity": "sha512-‹b64 86›=="
image: docker://app:latest@sha256:‹hex 64›
cache_key = "‹hex 32›"
token_hash = "‹hex 64›"
"nextPageToken": "‹alnum 40›"
<li key="‹uuid›">
ssh-ed25519 AAAAC3Nza‹b64 59› me@laptop
PUBLIC_KEY=‹b64 43›=
-----BEGIN PUBLIC KEY----- ‹b64 64› -----END PUBLIC KEY-----
if line == "-----BEGIN PRIVATE KEY-----" or line == "-----END PRIVATE KEY-----":
![logo]([base64 omitted])
password = get_password()
self.password = password
user, password = credentials
secret = base64.b64decode(raw)
connect(password=db_password, token=self.token)
api_key=os.environ["OPENAI_API_KEY"]
apiKey: process.env.API_KEY,
token: string;
password: Optional[str] = None
password: SecretStr
private_key: ed25519.Ed25519PrivateKey
if password == "":
max_tokens=4096
token_pattern = r"(?u)\b\w\w+\b[0-9]{1,3}"
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD_FILE=/run/secrets/db
password: ${{ secrets.DB_PASSWORD }}
API_KEY=<your-key>
API_KEY=your_api_key_here
OPENAI_API_KEY=sk-...
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
postgres://user:password@localhost/db
http://localhost:8080/@me
Authorization: Bearer $TOKEN
"password": "Must be 8 characters or more"
--color-token: #ff00aa;
class="sk-toggleable-label-arrow-container"
PWD=/home/ana/app
--- PASS: TestLogin2 (0.01s)
docker run --name mysql -p3306:3306 mysql
Use the --password option, since a password is required.
"""


@pytest.mark.parametrize("template", HARMLESS.strip().split("\n"))
def test_hashes_code_placeholders_and_prose_are_left_alone(template):
    assert find_credentials(made_up(template)) == []


def test_a_credential_that_another_kept_out_of_reach_is_found():
    text = made_up("curl -H 'Authorization: Bearer ‹url 500›' -u ana:tiger77")
    assert redacted(text) == ("curl -H 'Authorization: Bearer [redacted token]' -u ana:[redacted password]", 2)


TEMPLATES = [*cases.KEYS, *cases.OTHERS, *later_cases.SECOND, *later_cases.THIRD, *HARMLESS.split("\n"), *HOSTILE]


def spliced(seed):
    """Pieces of cases, cut anywhere and run together."""
    random, pieces = Random(seed), []
    for template in random.choices(TEMPLATES, k=5):
        piece = plant(template, random.choice([*FORMS]), random).text.strip()
        cut = random.randint(0, len(piece))
        pieces += random.choice([piece, piece, piece[:cut], piece[cut:]]), random.choice(["", " ", "\n", '"', "="])
    return "".join(pieces)


def check_properties(text):
    keys, everything = find_credentials(text, keys_only=True), find_credentials(text)
    edges = [edge for start, end, _ in everything for edge in (start, end)]
    assert edges == sorted(edges) and all(start < end for start, end, _ in everything)
    assert all(any(each.start <= key.start and key.end <= each.end for each in everything) for key in keys)
    for keys_only in True, False:
        assert find_credentials(redacted(text, keys_only=keys_only)[0], keys_only=keys_only) == []


def test_ranges_are_in_order_full_mode_covers_keys_and_redacted_text_is_clean():
    for seed in range(400):
        check_properties(spliced(seed))


@pytest.mark.parametrize("lead", ["DB_PASSWORD=", "  MYSQL_ROOT_PASSWORD: ", "SECRET_KEY=", "password: "])
@pytest.mark.parametrize("value", ["Summer.Rain2024", "k9<Xm2pQ7z", "m(k$&uq45^d$*t)mi", "k9Xm&pQ7z=Lw3", "12.34abcXY"])
def test_a_value_without_quotes_runs_to_the_end_of_its_line(lead, value):
    assert redacted(f"A=1\n{lead}{value}\nB=2")[0].rpartition("[redacted ")[::2] in [
        (f"A=1\n{lead}", f"{kind}]\nB=2") for kind in ("password", "secret")
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("DB_PASSWORD=", "\nB=2"),
        ("db:\n  password: ", "\n  port: 1"),
        ("[db]\npassword = ", "\nport = 1"),
        ("PGPASSWORD=", " psql"),
        ("run --password ", " -v"),
        ("The password is ", " for now"),
    ],
)
def test_nearly_every_password_that_is_drawn_from_all_punctuation_is_wholly_caught(before, after):
    random, alphabet = Random(0), string.ascii_letters + string.digits + string.punctuation
    passwords = ("".join(random.choices(alphabet, k=random.randint(12, 32))) for _ in range(50))
    caught = [is_caught(plant(f"{before}«{each}»{after}", form, random)) for each in passwords for form in FORMS]
    assert sum(caught) > 0.95 * len(caught)


@pytest.mark.parametrize("value", ["=Kp,Q&*Th?j7", "'z]}c7gpE&xf", ">UD-(Y}+U^V<e", 'Jg>IR.LH"K9R1x_', "\\~3Y*i-=VKL'"])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("template", ["DB_PASSWORD={}\nB=2", "Server=db;Password={};User Id=sa"])
def test_a_scrambled_password_goes_and_what_is_around_it_stays(template, form, value):
    assert redacted(FORMS[form](template.format(value))) == (FORMS[form](template.format(marker("password"))), 1)


@pytest.mark.parametrize(
    "text",
    [
        "git checkout sk-1234-fix-login-bug-in-v2-api",
        "pass=120 fail=0",
        "render_pass: shadow",
        "password: varchar",
        "PRIMARY_KEY=3fa85f64-5717-4562-b3fc-2c963f66afa6",
        "SECRET_KEY=base64.b64decode(raw)",
        "password = npmrc.get(regUrl + suffix)",
        "if password==e.get(0,'Pw'):",
        "[[ $PASSWORD =~ ^[A-Z]{2}[0-9]+$ ]]",
        "DB_PASSWORD=${PG_PW:-$X1}",
        "if(password==req.body.pwd2&&ok){",
        "password = row[2]+row[3]",
        "password = cfg->db->pw1;",
        'password = $("#pw1").val();',
        "secret_key = kdf(pw,salt,N=2**14)",
        "secret: Box<[u8;32]>,",
        "password={0};Uid={1};Db={2}",
        "Reset your password [here](https://x.io/r?t=1)",
        "Each password (UTF-8,NFKC) is hashed.",
        "password: $2b$12$R9h/cIPz0gi.URNNX3kh2OPST9/PgBkqquzi",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert find_credentials(text) == []
