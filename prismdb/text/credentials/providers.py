"""Keys and tokens that are known by their own shape, wherever they stand."""

import string
from collections.abc import Iterator

from prismdb.text.credentials.base import Credential, compiled
from prismdb.text.credentials.values import is_filler, is_wordy

_ALNUM, _URL_SAFE, _HEX = r"[^\W_]", r"[\w-]", r"[\da-f]"

# Lengths are lower bounds, since providers lengthen their keys. Where two shapes fit, the first names the key.
_SHAPES = {
    "anthropic-key": rf"sk-ant-{_URL_SAFE}{{20,}}",
    "openrouter-key": rf"sk-or-v1-{_HEX}{{32,}}",
    "openai-key": rf"sk-(?:proj|svcacct|admin)-{_URL_SAFE}{{20,}}",
    "api-key": rf"sk-{_URL_SAFE}{{20,}}|sk_{_HEX}{{32,}}",  # many providers share these prefixes
    "groq-key": rf"gsk_{_ALNUM}{{40,}}",
    "xai-key": rf"xai-{_ALNUM}{{40,}}",
    "perplexity-key": rf"pplx-{_ALNUM}{{40,}}",
    "replicate-token": rf"r8_{_ALNUM}{{35,}}",
    "huggingface-token": rf"hf_{_ALNUM}{{30,}}",
    "langsmith-key": r"lsv2_(?:pt|sk)_\w{32,}",
    "pinecone-key": r"pcsk_\w{40,}",
    "tavily-key": rf"tvly-{_URL_SAFE}{{24,}}",
    "nvidia-key": rf"nvapi-{_URL_SAFE}{{40,}}",
    "github-token": rf"gh[pousr]_{_ALNUM}{{30,}}|github_pat_\w{{40,}}",
    "gitlab-token": rf"gl(?:pat|ptt|dt|rt|cbt|oas|soat|agent)-{_URL_SAFE}{{20,}}(?:\.\w\w\.\w{{9}})?",
    "atlassian-token": r"AT[AC]TT3[\w=-]{40,}",
    "circleci-token": r"CCIP(?:AT|RJ)_\w{50,}",
    "npm-token": rf"npm_{_ALNUM}{{36,}}",
    "pypi-token": rf"pypi-Ag{_URL_SAFE}{{50,}}",
    "rubygems-key": rf"rubygems_{_HEX}{{48,}}",
    "docker-token": rf"dckr_[po]at_{_URL_SAFE}{{24,}}",
    "aws-key": r"A[KS]IA[A-Z\d]{16}(?![A-Za-z\d])",
    "google-key": rf"AIza{_URL_SAFE}{{35,}}",
    "google-token": rf"GOCSPX-{_URL_SAFE}{{24,}}|ya29\.(?:\w\.)?{_URL_SAFE}{{30,}}|1//0{_URL_SAFE}{{40,}}",
    "azure-secret": r"[\w~.-]{3}\dQ~[\w~.-]{30,}",
    "cloudflare-token": rf"cf(?:k|ut|at)_{_ALNUM}{{40,}}",
    "digitalocean-token": rf"do[por]_v1_{_HEX}{{64,}}",
    "heroku-key": rf"HRKU-{_URL_SAFE}{{36,}}",
    "netlify-token": rf"nf[pcoub]_{_ALNUM}{{36,}}",
    "fly-token": rf"fo1_{_URL_SAFE}{{40,}}|fm[12][ar]?_[\w+/-]{{80,}}=*",
    "vault-token": rf"hv[sbr]\.{_URL_SAFE}{{24,}}",
    "doppler-token": rf"dp\.(?:pt|st|ct|sa|said|scim|audit)\.(?:[\w-]{{2,35}}\.)?{_ALNUM}{{40,}}",
    "pulumi-token": rf"pul-{_HEX}{{40,}}",
    "terraform-token": rf"{_ALNUM}{{14}}\.atlasv1\.{_URL_SAFE}{{60,}}",
    "tailscale-key": rf"tskey-{_URL_SAFE}{{24,}}",
    "databricks-token": rf"dapi{_HEX}{{32,}}(?:-\d)?",
    "supabase-key": rf"sbp_{_HEX}{{40,}}|sb_secret_{_URL_SAFE}{{22,}}",
    "planetscale-token": rf"pscale_(?:tkn|pw|oauth)_{_URL_SAFE}{{32,}}",
    "stripe-key": rf"[sr]k_(?:live|test)_{_ALNUM}{{20,}}",
    "webhook-secret": r"whsec_[A-Za-z\d+/]{24,}=*",
    "square-token": rf"sq0(?:atp|csp)-{_URL_SAFE}{{22,}}",
    "shopify-token": rf"shp(?:at|ca|pa|ss)_{_HEX}{{32,}}",
    "slack-token": rf"(?:xox[abceprs]|xapp)-\d{_URL_SAFE}{{20,}}",
    "slack-webhook": rf"(?<=hooks\.slack\.com/services/)T\w{{6,14}}/B\w{{6,14}}/{_ALNUM}{{20,}}",
    "discord-webhook": rf"(?<=/api/webhooks/)\d{{17,20}}/{_URL_SAFE}{{60,}}",
    "discord-token": rf"[MNO][TDjz]{_URL_SAFE}{{22,25}}\.{_URL_SAFE}{{6}}\.{_URL_SAFE}{{27,}}",
    "telegram-token": rf"(?:bot)?\d{{8,10}}:AA{_URL_SAFE}{{32,}}",
    "twilio-key": rf"SK{_HEX}{{32}}(?!\w)",
    "sendgrid-key": rf"SG\.{_URL_SAFE}{{20,24}}\.{_URL_SAFE}{{40,}}",
    "mailgun-key": rf"key-{_HEX}{{32}}(?![\w-])",
    "resend-key": rf"re_{_ALNUM}{{8}}_{_ALNUM}{{24}}(?!\w)",
    "brevo-key": rf"xkeysib-{_URL_SAFE}{{64,}}",
    "mailchimp-key": rf"{_HEX}{{32}}-us\d\d?(?!\w)",
    "notion-token": rf"ntn_{_ALNUM}{{40,}}|secret_{_ALNUM}{{43}}(?!\w)",
    "linear-key": rf"lin_(?:api|oauth)_{_ALNUM}{{40,}}",
    "airtable-token": rf"pat{_ALNUM}{{14}}\.{_HEX}{{64,}}",
    "figma-token": rf"figd_{_URL_SAFE}{{38,}}",
    "postman-key": rf"PMAK-{_URL_SAFE}{{50,}}",
    "sentry-token": r"sntry[su]_[\w+/=]{60,}",
    "grafana-token": r"glsa_\w{40,}|glc_[\w+/]{32,}=*",
    "newrelic-key": rf"NRAK-{_ALNUM}{{27,}}",
    "private-key": rf"AGE-SECRET-KEY-1{_ALNUM}{{58,}}",
    "jwt": rf"eyJ{_URL_SAFE}{{8,500}}+\.{_URL_SAFE}{{8,}}+(?:\.{_URL_SAFE}{{8,}}+){{1,3}}",
}
_KINDS = tuple(_SHAPES)
_START = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%[\dA-F]{2}))"  # an escape ends a word too
_KEY = _START + "(?:" + "|".join(f"(?:{shape})()" for shape in _SHAPES.values()) + ")"

# Every shape has a run of twenty such characters. `find` gets to those far sooner than a pattern would.
_BODY, _JOINERS = string.ascii_letters + string.digits + "_-~", ".:/+="
_CLASSES = bytes(ord("x" if chr(byte) in _BODY else "." if chr(byte) in _JOINERS else " ") for byte in range(256))
_RUN = b"x" * 20


def find(text: str, narrow: bytes) -> Iterator[Credential]:
    classes, end = narrow.translate(_CLASSES) + b" ", 0
    while (run := classes.find(_RUN, end)) >= 0:
        start, end = classes.rfind(b" ", 0, run) + 1, classes.find(b" ", run)
        for match in compiled(_KEY).finditer(text, start, end):
            if match.lastindex and _is_real(match[0], kind := _KINDS[match.lastindex - 1]):
                yield Credential(*match.span(), kind)


def _is_real(key: str, kind: str) -> bool:
    """Names in code begin with `sk-` too."""
    is_phrase = kind == "api-key" and key.count("-") + key.count("_") > 2 and (is_wordy(key) or key.islower())
    return not (is_filler(key) or is_phrase)
