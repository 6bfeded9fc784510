"""A color for each major-league club."""

import colorsys
import functools

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from scipy.optimize import brentq

# Approximations of the caps and uniforms, chosen to differ within a division.
_BASE_COLORS = {
    **{"BAL": "#df4601", "BOS": "#bd3039", "NYY": "#1c2841", "TBR": "#6fb0e6", "TOR": "#134a8e"},
    **{"CHW": "#272727", "CLE": "#e31937", "DET": "#fa4616", "KCR": "#004687", "MIN": "#1b2b5c"},
    **{"ATH": "#00583f", "HOU": "#eb6e1f", "LAA": "#ba0021", "SEA": "#005c5c", "TEX": "#003278"},
    **{"ATL": "#ce1141", "MIA": "#00a3e0", "NYM": "#ff5910", "PHI": "#e81828", "WSN": "#14225a"},
    **{"CHC": "#0e3386", "CIN": "#c6011f", "MIL": "#12284b", "PIT": "#fdb827", "STL": "#c41e3a"},
    **{"ARI": "#a71930", "COL": "#4b3380", "LAD": "#005a9c", "SDP": "#4f3a28", "SFG": "#fd5a1e"},
}
# Relative luminances in this range have 3:1 contrast with the cell backgrounds of both themes.
_LUMINANCE_RANGE = (0.17, 0.26)


def _compute_luminance(rgb: tuple[float, float, float]) -> float:
    """Return the relative luminance that WCAG defines."""
    channels = np.array(rgb)
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return float(linear @ [0.2126, 0.7152, 0.0722])


@functools.cache
def get_club_color(code: str) -> str:
    """Return the color of the club with today's `code`, its lightness adjusted for 3:1 contrast in both themes."""
    rgb = to_rgb(_BASE_COLORS[code])
    hue, _, saturation = colorsys.rgb_to_hls(*rgb)
    target = np.clip(_compute_luminance(rgb), *_LUMINANCE_RANGE)
    lightness = brentq(lambda value: _compute_luminance(colorsys.hls_to_rgb(hue, value, saturation)) - target, 0, 1)
    return to_hex(colorsys.hls_to_rgb(hue, lightness, saturation))
