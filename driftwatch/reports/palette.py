"""Defines the report's colours, for every format. No meaning rests on colour alone."""

COLOURS = {
    "plain": "#1b2230",
    "soft": "#5a6375",
    "good": "#17663a",
    "warn": "#8a5300",
    "bad": "#b0231a",
    "headline": "#bd5200",
    "pinned": "#1d5ca6",
    "private": "#6a3d9e",
    "rule": "#dcdfe6",
}
TINTS = {"plain": "#f4f5f8", "soft": "#eef0f4", "good": "#e2f3e7", "warn": "#fdf1d8", "bad": "#fce8e6"}
