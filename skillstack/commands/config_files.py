"""Reading the user's own config files as editors save them.

Hydra misses `# @package` behind a byte-order mark, a `---` or another comment, and YAML takes a
non-breaking space, as text copied from a page has, for part of a key.
"""

import io
import re
from contextlib import suppress
from pathlib import Path

import yaml
from hydra._internal.core_plugins import file_config_source
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from skillstack.core.reading import MAX_YAML_BYTES, check_file, plain_yaml

_PACKAGE = re.compile(r"(?:[ \t]*(?:---|#.*)?[ \t]*\n)*?[ \t]*#[ \t]*@package[ \t]+(\S+)")


class FileConfigSource(file_config_source.FileConfigSource):
    """Hydra's registry keeps a replacement only if it has the original's name."""

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        if not path.exists():
            return super().load_config(config_path)  # for its message
        text = check_file(path, MAX_YAML_BYTES).read_text("utf-8-sig", errors="replace")
        text = text.replace("\N{NO-BREAK SPACE}", " ")
        with suppress(yaml.YAMLError):  # OmegaConf's parser names the file
            plain_yaml(text, path)
        stream, package = io.StringIO(text), _PACKAGE.match(text)
        stream.name = str(path)  # for YAML's messages
        return ConfigResult(
            self.provider,
            f"{self.scheme()}://{self.path}",
            OmegaConf.load(stream),
            header={"package": package[1] if package else None},
        )


def use_for_own_files() -> None:
    SourcesRegistry.instance().types[FileConfigSource.scheme()] = FileConfigSource
