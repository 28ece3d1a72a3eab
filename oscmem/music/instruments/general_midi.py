"""Our names for the programs and drum kits of General MIDI."""

PROGRAM_NAMES = tuple(
    """
    piano bright-piano electric-grand honky-tonk tine-piano fm-piano harpsichord clavinet
    celesta glockenspiel music-box vibraphone marimba xylophone tubular-bells dulcimer
    organ percussive-organ rock-organ church-organ reed-organ accordion harmonica bandoneon
    nylon-guitar steel-guitar jazz-guitar clean-guitar muted-guitar overdriven-guitar distorted-guitar
    guitar-harmonics
    acoustic-bass finger-bass pick-bass fretless-bass slap-bass slap-bass-2 synth-bass synth-bass-2
    violin viola cello contrabass tremolo-strings pizzicato harp timpani
    strings slow-strings synth-strings synth-strings-2 choir voice-oohs synth-voice orchestra-hit
    trumpet trombone tuba muted-trumpet french-horn brass synth-brass synth-brass-2
    soprano-sax alto-sax tenor-sax baritone-sax oboe english-horn bassoon clarinet
    piccolo flute recorder pan-flute blown-bottle shakuhachi whistle ocarina
    square-lead saw-lead calliope-lead chiff-lead charang-lead voice-lead fifths-lead bass-lead
    new-age-pad warm-pad polysynth-pad choir-pad bowed-pad metallic-pad halo-pad sweep-pad
    rain soundtrack crystal atmosphere brightness goblins echoes sci-fi
    sitar banjo shamisen koto kalimba bagpipe fiddle shanai
    tinkle-bell agogo steel-drums woodblock taiko melodic-tom synth-drum reverse-cymbal
    fret-noise breath-noise seashore bird-tweet telephone helicopter applause gunshot
    """.split()  # noqa: SIM905
)
"""Indexed by program, from 0 to 127. Each family has eight programs."""

KIT_NAMES = {
    0: "drums",
    8: "room-drums",
    16: "power-drums",
    24: "electronic-drums",
    25: "analog-drums",
    32: "jazz-drums",
    40: "brush-drums",
    48: "orchestra-drums",
}
"""The kits of General MIDI 2, by their program on the drum channel."""
