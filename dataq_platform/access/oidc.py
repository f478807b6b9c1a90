"""OpenID Connect's authorization code flow, with PKCE."""

import base64
import hashlib
import hmac
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import httpx
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from dataq_platform.config.web import OidcSettings
from dataq_platform.errors import NotSignedInError, UnavailableError

_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]
_TIMEOUT = 10
_CLOCK_SKEW = 120


class Identity(NamedTuple):
    subject: str
    """With its issuer. Unlike a name, it is never given to someone else."""
    name: str


def authorization_url(settings: OidcSettings, callback: str, secret: str) -> str:
    """`secret` stays in the browser's cookie. State, nonce and the PKCE verifier all derive from it."""
    endpoint = _provider(settings)["authorization_endpoint"]
    query = {
        "response_type": "code",
        "client_id": settings.client_id,
        "redirect_uri": callback,
        "scope": "openid email profile",
        "state": _derived(secret, "state"),
        "nonce": _derived(secret, "nonce"),
        "code_challenge": _encoded(hashlib.sha256(_derived(secret, "verifier").encode()).digest()),
        "code_challenge_method": "S256",
    }
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"


def identify(settings: OidcSettings, callback: str, secret: str, *, state: str, code: str) -> Identity:
    if not secret or not hmac.compare_digest(state.encode(), _derived(secret, "state").encode()):
        raise NotSignedInError("This sign-in was not begun in this browser, or took too long. Try again.")
    provider = _provider(settings)
    answer = _redeem(settings, provider, callback, code, _derived(secret, "verifier"))
    claims = _verified(settings, provider, str(answer.get("id_token")), _derived(secret, "nonce"))
    if settings.name_claim not in claims and "userinfo_endpoint" in provider:
        bearer = {"Authorization": f"Bearer {answer.get('access_token')}"}
        profile = _fetch("GET", provider["userinfo_endpoint"], headers=bearer)
        claims = profile | claims if profile.get("sub") == claims["sub"] else claims
    name = claims.get(settings.name_claim)
    if not isinstance(name, str) or not name.strip():
        raise NotSignedInError(
            f'The provider sent no "{settings.name_claim}" claim. See web.oidc.name_claim.'
        )
    if settings.name_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise NotSignedInError("The provider has not verified your email address.")
    return Identity(f"{provider['issuer']} {claims['sub']}", name)


def _derived(secret: str, purpose: str) -> str:
    return _encoded(hmac.digest(secret.encode(), purpose.encode(), "sha256"))


def _encoded(digest: bytes) -> str:
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _provider(settings: OidcSettings) -> dict[str, Any]:
    issuer = settings.issuer.rstrip("/")
    found = _fetch("GET", f"{issuer}/.well-known/openid-configuration")
    if not {"authorization_endpoint", "token_endpoint", "jwks_uri"} <= found.keys():
        raise UnavailableError(f"{issuer} is not an OpenID Connect provider. See web.oidc.issuer.")
    if str(found.get("issuer")).rstrip("/") != issuer:
        raise UnavailableError(
            f"The provider calls itself {found.get('issuer')}. Set web.oidc.issuer to that."
        )
    return found


def _redeem(
    settings: OidcSettings, provider: Mapping[str, Any], callback: str, code: str, verifier: str
) -> dict[str, Any]:
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": callback,
        "code_verifier": verifier,
    }
    secret = settings.client_secret and settings.client_secret.get_secret_value()
    methods = provider.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
    if secret and "client_secret_basic" in methods:
        basic = (quote(settings.client_id, safe=""), quote(str(secret), safe=""))
        return _fetch("POST", provider["token_endpoint"], data=form, auth=basic)
    form |= {"client_id": settings.client_id} | ({"client_secret": str(secret)} if secret else {})
    return _fetch("POST", provider["token_endpoint"], data=form)


def _verified(settings: OidcSettings, provider: Mapping[str, Any], token: str, nonce: str) -> dict[str, Any]:
    keys: Any = _fetch("GET", provider["jwks_uri"])
    expected = jwt.JWTClaimsRegistry(
        leeway=_CLOCK_SKEW,
        iss={"essential": True, "value": provider["issuer"]},
        aud={"essential": True, "value": settings.client_id},
        azp={"value": settings.client_id},
        nonce={"essential": True, "value": nonce},
        sub={"essential": True},
        exp={"essential": True},
    )
    try:
        claims = jwt.decode(token, KeySet.import_key_set(keys), algorithms=_ALGORITHMS).claims
        expected.validate(claims)
    except (JoseError, ValueError, KeyError) as error:
        raise NotSignedInError(f"The provider's ID token is not valid: {error}") from None
    return claims


def _fetch(method: str, url: str, **options: Any) -> dict[str, Any]:
    try:
        response = httpx.request(method, url, timeout=_TIMEOUT, **options)
        answer = response.json()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise UnavailableError(
            f"The sign-in provider gave no answer at {url}: {type(error).__name__}"
        ) from None
    if not isinstance(answer, dict):
        raise UnavailableError(f"The sign-in provider's answer at {url} is not a JSON object.")
    if not response.is_success:
        raise NotSignedInError(
            f"The provider refused the sign-in: {answer.get('error', response.status_code)}."
        )
    return answer
