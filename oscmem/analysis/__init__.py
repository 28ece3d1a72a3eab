"""Musical analysis of a `Score`. Nothing here reads a file or depends on a file format.

`pipeline.analyse_score` runs the stages in order, and `normalisation` takes the melody from the result. The
three subpackages do not import each other:

    parts/      the role of each part
    rhythm/     the quantisation grid, beats, metre and bar lines
    harmony/    chords and key

Each stage returns its result with the reasons for it, which `oscmem inspect` prints.
"""
