"""An asset's identity: its OpenLineage namespace and name."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, order=True)
class AssetId:
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}#{self.name}"

    def to_json(self) -> dict[str, str]:
        return {"namespace": self.namespace, "name": self.name}
