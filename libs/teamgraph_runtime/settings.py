"""Settings come from `TEAMGRAPH_*` variables. Each settings class is defined beside the code that uses it."""

import os
from pathlib import Path
from typing import Self

import platformdirs
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from teamgraph_core.errors import Invalid


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TEAMGRAPH_", env_ignore_empty=True, enable_decoding=False, frozen=True, hide_input_in_errors=True
    )

    @classmethod
    def load(cls) -> Self:
        """Read the environment. Raises Invalid, naming the variable."""
        try:
            return cls()
        except ValidationError as error:
            problems = (f"{cls.variable(str((p['loc'] or ('',))[0]))}: {p['msg']}" for p in error.errors())
            raise Invalid("; ".join(problems)) from None

    @classmethod
    def variable(cls, field: str) -> str:
        if field not in cls.model_fields:
            return field or "Settings"
        alias = cls.model_fields[field].validation_alias
        return alias if isinstance(alias, str) else f"{cls.model_config.get('env_prefix', '')}{field}".upper()


def cache_folder() -> Path:
    """Return `TEAMGRAPH_CACHE`, where downloads are kept for all homes. By default it is the user's cache folder."""
    return Path(os.environ.get("TEAMGRAPH_CACHE") or platformdirs.user_cache_dir("teamgraph")).expanduser()
