"""The base of every group of settings that a user writes."""

from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class CheckedKeys(BaseModel):
    """Unknown keys are refused, a choice may be in any letter case, and true or false is never taken for a number."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str | bool):
            return value
        annotation = cls.model_fields[str(info.field_name)].annotation
        forms = (annotation, *get_args(annotation))
        if isinstance(value, bool) and (int in forms or float in forms):
            raise ValueError(f"expected a number, not {value}.")
        is_choice = isinstance(value, str) and any(get_origin(form) is Literal for form in forms)
        return str(value).strip().casefold() if is_choice else value
