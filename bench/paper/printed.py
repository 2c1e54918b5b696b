"""The figures that Ma, Yuen and Lai print: accuracy in percent, and its deviation where given."""

from bench.paper.tables import Cell


def _parse(text: str) -> dict[str, dict[str, Cell]]:
    """Turn a table of comma-separated cells into `[column][row]`."""
    (_, *columns), *lines = ([c.strip() for c in line.split(",")] for line in text.splitlines())
    table: dict[str, dict[str, Cell]] = {column: {} for column in columns}
    for row, *cells in lines:
        for column, cell in zip(columns, cells, strict=True):
            mean, _, deviation = cell.partition("±")
            if mean:
                table[column][row] = (float(mean), float(deviation)) if deviation else float(mean)
    return table


TABLE_1 = _parse("""\
       , IndNormal , DepNormal , IndNonNor , DepNonNor
Sum    , 95.34±0.71, 86.44±1.16, 74.67±1.50, 63.33±0.89
IN     , 97.67±0.40, 92.52±0.98, 84.80±1.65, 65.46±0.92
DN     , 97.56±0.42, 95.64±0.89, 91.41±1.38, 69.84±1.35
LPBoost, 96.81±0.48, 95.29±0.85, 90.10±1.61, 68.95±1.30
LP-B   , 97.51±0.48, 93.17±1.30, 89.00±0.08, 69.37±1.90
LCDM   , 97.66±0.46, 93.88±0.93, 93.00±0.07, 72.14±1.52""")

TABLE_2 = _parse("""\
       , Flower
Color  , 61.14±1.81
Shape  , 70.16±1.28
Texture, 62.90±2.44
HSV    , 61.44±0.47
HoG    , 58.94±4.14
SIFTint, 70.40±1.43
SIFTbdy, 59.37±3.40
Sum    , 85.39±3.14
IN     , 85.49±1.72
DN     , 84.22±1.91
LPBoost, 82.65±0.82
LP-beta, 85.50±3.00
LP-B   , 85.52±2.37
LCDM   , 86.27±2.43""")["Flower"]

TABLE_3 = _parse("""\
       , 1-NN      , 3-NN      , SVM C=0.1 , SVM C=100
Sum    , 93.76±0.72, 94.76±0.70, 94.82±0.60, 96.23±0.66
IN     , 95.06±0.71, 93.40±0.84, 94.75±0.61, 95.63±1.08
DN     , 94.77±0.55, 93.50±0.89, 94.82±0.59, 94.93±1.09
LPBoost, 94.88±0.64, 94.18±0.71, 89.71±2.31, 96.41±0.41
LP-B   , 94.13±1.09, 93.53±0.81, 94.95±0.55, 96.57±0.35
LCDM   , 95.18±0.56, 94.46±0.71, 95.34±0.66, 96.79±0.60""") | _parse("""\
         , KDE       , KSD
Sum-F    , 92.91±0.80, 93.63±0.59
IN-F     , 93.47±0.82, 94.37±0.86
DN-F     , 97.00±0.62, 96.87±0.89
LPBoost-F, 95.79±1.03, 95.34±1.28
LP-B-F   , 94.36±1.13, 95.44±1.15
LFDM     , 97.05±0.60, 97.09±0.62""")

TABLES_4_TO_6 = _parse("""\
               , Weizmann, KTH
Int            , 74.44, 77.31
IntDif         , 82.22, 78.70
HoF            , 73.33, 75.46
HoG            , 66.67, 53.24
HoF2D          , 67.78, 68.96
HoG2D          , 61.11, 58.33
HoF3D          , 75.56, 75.00
HoG3D          , 64.44, 65.74
Sum-F (KDE)    , 57.78, 78.70
IN-F (KDE)     , 68.89, 69.91
DN-F (KDE)     , 77.78,
LPBoost-F (KDE), 67.78, 75.93
LP-B-F (KDE)   , 70.00, 76.56
LFDM (KDE)     , 86.67, 87.96
Sum-F (KSD)    , 48.89, 50.00
IN-F (KSD)     , 67.78, 77.31
DN-F (KSD)     , 76.67,
LPBoost-F (KSD), 68.89, 75.00
LP-B-F (KSD)   , 65.56, 75.46
LFDM (KSD)     , 86.67, 88.43
Sum            , 84.44, 84.72
IN             , 85.56, 84.26
DN             , 84.44, 83.80
LPBoost        , 83.33, 83.33
LP-B           , 84.44, 85.19
LCDM           , 85.56, 85.19
MKL            , 81.11, 82.41""")

# Table 8 is left out: it repeats this table's first row under other headings.
TABLE_7 = _parse("""\
        , Dc    , Df
Flower  , 0.2253,
Digit   , 0.4485, 0.5360
Weizmann, 0.4740, 0.9373
KTH     , 0.4926, 0.9108""")
