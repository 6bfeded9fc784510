"""Fallback fonts for scripts that the figures' own font lacks."""

import contextlib
import functools
import sys
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
lazy from fontTools import subset, ttLib
lazy from fontTools.varLib import instancer

FAMILY = "DejaVu Sans"
_NOTO_SCRIPTS = (
    *("CJK JP", "CJK SC", "CJK TC", "CJK KR", "JP", "SC", "TC", "KR", "Arabic", "Hebrew", "Thai", "Khmer"),
    *("Myanmar", "Devanagari", "Bengali", "Gujarati", "Gurmukhi", "Kannada", "Malayalam", "Sinhala", "Tamil"),
    *("Telugu", "Ethiopic"),
)
_FALLBACK_FAMILIES = (
    *(f"Noto Sans {script}" for script in _NOTO_SCRIPTS),
    *("Hiragino Sans", "Yu Gothic", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Arial Unicode MS"),
    *("IPAGothic", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Noto Emoji"),
)


def _register_new_fonts() -> None:
    """Add the environment's fonts, and any installed since Matplotlib cached its list."""
    manager = font_manager.fontManager
    files = {*font_manager.findSystemFonts(), *font_manager.findSystemFonts([str(Path(sys.prefix) / "fonts")])}
    for file in sorted(files - {entry.fname for entry in manager.ttflist}):
        # Matplotlib cannot load bitmap fonts.
        with contextlib.suppress(OSError, RuntimeError):
            manager.addfont(file)


@functools.cache
def list_font_families() -> list[str]:
    """Return the value for `font.family`: FAMILY, then each installed fallback."""
    _register_new_fonts()
    installed = set(font_manager.get_font_names())
    return [FAMILY, *(family for family in _FALLBACK_FAMILIES if family in installed)]


@functools.cache
def _get_instance_directory() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="matchups-fonts-")


@functools.cache
def _create_regular_instance(family: str, characters: str) -> str:
    """Return the name of a regular-weight subset of `family` if it is a thin variable font, and otherwise `family`."""
    file = font_manager.findfont(font_manager.FontProperties(family=[family], weight="normal"))
    face = font_manager.get_font(file)
    if face.style_name != "Thin" or not face.num_named_instances:
        return family
    font = ttLib.TTFont(file, lazy=True)
    # Instancing the whole font takes minutes, and a subset half a second.
    subsetter = subset.Subsetter(subset.Options(drop_tables=["BASE", "GDEF", "GPOS", "GSUB", "HVAR", "VVAR"]))
    subsetter.populate(text=characters)
    subsetter.subset(font)
    instancer.instantiateVariableFont(font, {"wght": 400}, inplace=True)
    name = f"Regular{len(font_manager.fontManager.ttflist)}"
    instance_file = str(Path(_get_instance_directory().name) / f"{name}.ttf")
    font.save(instance_file)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(instance_file, name=name, size="scalable"))
    return name


def apply_regular_weight(figure: Figure) -> None:
    """Replace the variable CJK font in `figure`, which Matplotlib can draw only at its default, hairline weight."""
    texts = figure.findobj(Text)
    characters = {character for text in texts for character in text.get_text() if _is_wide(character)}
    family = next((family for family in list_font_families() if family.startswith("Noto Sans CJK")), None)
    if not (characters and family):
        return
    instance = _create_regular_instance(family, "".join(sorted(characters)))
    for text in texts:
        text.set_fontfamily([instance if name == family else name for name in text.get_fontfamily()])


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")


def find_missing_characters(texts: Iterable[str]) -> str:
    """Return the distinct characters of `texts` that no font of `list_font_families` has, in code point order."""
    missing = {
        character
        for character in "".join(texts)
        if not character.isascii() and unicodedata.category(character) not in ("Cf", "Mn")
    }
    for family in list_font_families() if missing else []:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        missing = {character for character in missing if not font.get_char_index(ord(character))}
    return "".join(sorted(missing))


def format_font_hint(missing: str) -> str:
    """Return a message that names the `missing` characters and the font to install."""
    if any(_is_wide(character) and character.isalpha() for character in missing):
        remedy = "micromamba install -c conda-forge font-ttf-noto-cjk"
    else:
        remedy = f"install the Noto font for {unicodedata.name(missing[0], 'that script').lower()}"
    return f"No installed font has {missing[:8]}, so figures and the PDF show boxes instead. To fix it: {remedy}"
