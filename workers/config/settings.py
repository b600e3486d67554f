"""Settings: an option, else `KGBRIEF_<NAME>`, else `kgbrief.toml` in the current folder."""

import codecs
import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from api_client.addresses import origin_of, split_host
from api_client.iris import without_credentials
from models import linking
from workers.config.recipe import Recipe
from workers.errors import UsageError

FILE = Path("kgbrief.toml")


def _checked_host(spelling: str) -> str:
    split_host(spelling)
    return spelling


def _checked_token(token: SecretStr) -> SecretStr:
    """Strip a token, since one that was read from a file ends in a line break."""
    if not token.get_secret_value().strip():
        raise ValueError("it is blank")
    return SecretStr(token.get_secret_value().strip())


def _checked_origin(spelling: str) -> str:
    """Write an origin as a browser does."""
    found = re.fullmatch(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", spelling.strip().lower())
    if not found:
        raise ValueError(f"{spelling!r} is not an origin such as https://app.example.org")
    scheme, host, port = found.groups("")
    return f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"


def _checked_wikidata_service(names: list[str]) -> list[str]:
    names = [name.strip() for name in names]
    are_urls = 1 <= len(names) <= 2 and all(re.match(r"https?://[^/@]+(/|$)", name) for name in names)
    if are_urls:
        return list(map(_checked_host, names))
    if [name.lower() for name in names] not in (["query"], ["query-next"]):
        raise ValueError("it must be query, query-next, or the URL of the main graph and maybe of the scholarly one")
    return [names[0].lower()]


def _checked_encoding(name: str) -> str:
    """Return Python's own name for an encoding of text."""
    try:
        b"text".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not an encoding such as windows-1252 or utf-16") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def _split_context(pair: Any) -> Any:
    """Split `URL=FILE` at its last `=`, since a URL may hold others."""
    if not isinstance(pair, str):
        return pair
    url, _, file = pair.rpartition("=")
    if not (url and file):
        raise ValueError(f"{pair!r} is not of the form URL=FILE")
    return url, Path(file).expanduser()


Host = Annotated[str, AfterValidator(_checked_host)]
Origin = Annotated[str, AfterValidator(_checked_origin)]
ContextCopy = Annotated[tuple[str, Path], BeforeValidator(_split_context)]
_COMMA_SEPARATED = BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseSettings, Recipe):
    """One process's settings. The fields of `Recipe` count only where they are named; the database holds the rest."""

    model_config = SettingsConfigDict(
        env_prefix="KGBRIEF_", env_ignore_empty=True, frozen=True, extra="forbid", hide_input_in_errors=True
    )

    db: str = Field("kgbrief.db", min_length=1, repr=False)
    broker: str | None = Field(None, repr=False)
    broker_options: dict[str, Any] = Field({}, repr=False)
    source: Annotated[list[str], NoDecode, _COMMA_SEPARATED] = Field([], repr=False)
    reference: Annotated[list[str], NoDecode, _COMMA_SEPARATED] = []
    linker: linking.Method = "ranked"
    strict: bool = False
    encoding: Annotated[str, AfterValidator(_checked_encoding)] = "utf-8"
    context: Annotated[list[ContextCopy], NoDecode, _COMMA_SEPARATED] = []
    allow_shrink: bool = False
    max_wait: Seconds = 60
    batch_size: int = Field(1000, ge=1, le=10_000)
    lease_seconds: Seconds = 30
    backoff_seconds: float = Field(2, ge=0, allow_inf_nan=False)
    max_attempts: int = Field(15, ge=1)
    rate_limit: float | None = Field(None, ge=0, allow_inf_nan=False)
    host_concurrency: int | None = Field(None, ge=1, le=1000)
    timeout_seconds: Seconds = 90
    max_response_bytes: int = Field(64 << 20, ge=1)
    max_file_bytes: int = Field(1 << 40, ge=1)
    allow_host: Annotated[list[Host], NoDecode, _COMMA_SEPARATED] = []
    contact: str = Field("", pattern=r"^[ -~]*$")
    wikidata_service: Annotated[list[str], NoDecode, _COMMA_SEPARATED, AfterValidator(_checked_wikidata_service)] = [
        "query"
    ]
    credentials: dict[Host, SecretStr] = {}
    neighbour_seconds: Seconds = 86_400
    refresh_after: Seconds | None = None
    keep_seconds: Seconds = 7 * 86_400
    wordnet: Path | None = None
    lag_seconds: float = Field(900, ge=0, allow_inf_nan=False)
    token: Annotated[SecretStr, AfterValidator(_checked_token)] | None = None
    allow_origin: Annotated[list[Origin], NoDecode, _COMMA_SEPARATED] = []
    max_body_bytes: int = Field(32 << 20, ge=1)
    max_upload_bytes: int = Field(1 << 30, ge=1)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_file())

    def with_credentials_of(self, urls: list[str]) -> "Settings":
        """Move `user:password@` from URLs into `credentials`, since sources are stored without it."""
        found = {
            origin_of(url): SecretStr(unquote(urlsplit(url).netloc.rpartition("@")[0]))
            for url in urls
            if without_credentials(url) != url
        }
        return self.model_copy(update={"credentials": self.credentials | found})

    def named_recipe(self) -> dict[str, Any]:
        """Return the recipe settings that the user has named."""
        return {name: getattr(self, name) for name in Recipe.model_fields if name in self.model_fields_set}

    def split_language(self) -> tuple["Settings", str | None]:
        """Return these settings as if no language had been named, and the language that was."""
        return self._without(["language"]), self.language if "language" in self.model_fields_set else None

    def for_callers(self) -> "Settings":
        """Return these settings without what a service applies once, as it starts, and not for each call."""
        return self._without([*Recipe.model_fields, "source", "reference", "encoding", "context", "allow_shrink"])

    def updated(self, **options: Any) -> "Settings":
        """Return these settings with `options` checked and added. An option that is None was not given."""
        given = {name: value for name, value in options.items() if value is not None}
        if not given:
            return self
        checked = load_settings(**given, db=self.db)
        added = self.model_copy(update={name: getattr(checked, name) for name in given})
        return added.with_credentials_of(added.source)

    def _without(self, names: Collection[str]) -> "Settings":
        named = {name: getattr(self, name) for name in self.model_fields_set if name not in names}
        return Settings.model_construct(set(named), **named)


def _read_file() -> dict[str, Any]:
    if not FILE.exists():
        return {}
    try:
        written = tomllib.loads(FILE.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{FILE} is not UTF-8; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, OSError, RecursionError) as error:
        raise UsageError(f"{FILE}: {error}") from error
    return {name.lower().replace("-", "_"): value for name, value in written.items()}


def load_settings(**options: Any) -> Settings:
    """Read the settings, with `options` ahead of the rest. An option that is None or empty was not given."""
    try:
        settings = Settings(**{name: value for name, value in options.items() if value not in (None, [])})
    except ValidationError as error:
        raise UsageError("; ".join(map(_explain, error.errors()))) from None
    except SettingsError as error:
        raise UsageError(f"{error}: it must be JSON") from None
    if settings.broker and "db" not in settings.model_fields_set:
        raise UsageError("with a broker, name the database that the workers share: set --db")
    if (settings.broker or "").startswith("sentinel://") and "master_name" not in settings.broker_options:
        raise UsageError("""Sentinel needs the master's name: set KGBRIEF_BROKER_OPTIONS='{"master_name": "NAME"}'""")
    return settings.with_credentials_of(settings.source)


def _explain(error: Any) -> str:
    name = str(error["loc"][0])
    if error["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, Settings.model_fields, 1)
        return f"{FILE} has no setting {name!r}" + (f"; did you mean {close[0]!r}?" if close else "")
    return f"setting {name}: {error['msg'].removeprefix('Value error, ')}"
