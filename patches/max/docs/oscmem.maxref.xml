<?xml version='1.0' encoding='utf-8'?>
<c74object name="oscmem" category="Network">
  <digest>Play an oscmem server</digest>
  <description>Sends messages to an oscmem server, and outputs its notes at their exact scheduler time.</description>
  <methodlist>
    <method name="subscribe">
      <digest>subscribe [topic...]</digest>
      <description>Selects the topics. Default: notes, beats, tempo, spikes, state, chords, sections.</description>
    </method>
    <method name="ping">
      <digest>ping</digest>
      <description>Answered by pong.</description>
    </method>
    <method name="start">
      <digest>start</digest>
      <description>Plays from bar 1, or from the position of a sync just before it.</description>
    </method>
    <method name="stop">
      <digest>stop</digest>
      <description>Stops, drops queued events and sends off.</description>
    </method>
    <method name="step">
      <digest>step [voice]</digest>
      <description>Plays the voice's next note now, also when stopped.</description>
    </method>
    <method name="reset">
      <digest>reset</digest>
      <description>Restores the seeded networks and random streams, and goes to bar 1. Controls are kept.</description>
    </method>
    <method name="fill">
      <digest>fill</digest>
      <description>Plays a fill into the next bar line.</description>
    </method>
    <method name="section">
      <digest>section name</digest>
      <description>Begins a section of the piece or of the preset at the next bar line. status lists the names.</description>
    </method>
    <method name="end">
      <digest>end</digest>
      <description>Plays an ending after this phrase, or finishes a blues or a chart, and stops. A second one ends in two bars.</description>
    </method>
    <method name="seed">
      <digest>seed path...</digest>
      <description>Replaces the style with bundled styles, files or directories.</description>
    </method>
    <method name="seed/notes">
      <digest>seed/notes note...</digest>
      <description>Replaces the style with pitch beats pitch beats ..., or note names.</description>
    </method>
    <method name="seed/chords">
      <digest>seed/chords note...</digest>
      <description>Replaces the style with one learned from a progression, such as Am F C G.</description>
    </method>
    <method name="seed/add">
      <digest>seed/add note...</digest>
      <description>Adds notes, chords, styles or files to the style. Junction edits are kept.</description>
    </method>
    <method name="seed/morph">
      <digest>seed/morph note...</digest>
      <description>Sets the style at morph 1, from notes, chords, styles or files.</description>
    </method>
    <method name="preset">
      <digest>preset path...</digest>
      <description>Loads a preset by name or file.</description>
    </method>
    <method name="wipe">
      <digest>wipe</digest>
      <description>Discharges every junction.</description>
    </method>
    <method name="age">
      <digest>age notes</digest>
      <description>Changes the networks as playing that many notes would.</description>
    </method>
    <method name="evolve">
      <digest>evolve [voice]</digest>
      <description>Evolves new phrases - they enter on a bar line.</description>
    </method>
    <method name="chord">
      <digest>chord symbol</digest>
      <description>Holds the band on a chord, such as Dm7 - none releases it.</description>
    </method>
    <method name="sync">
      <digest>sync beat [bpm]</digest>
      <description>The host's position in quarter notes from 0. The clock follows it.</description>
    </method>
    <method name="tap">
      <digest>tap</digest>
      <description>A beat for the clock to follow.</description>
    </method>
    <method name="kick">
      <digest>kick strength</digest>
      <description>Disturbs the clock's oscillator, which moves the notes.</description>
    </method>
    <method name="listen">
      <digest>listen pitch velocity [channel]</digest>
      <description>A note that you play - velocity 0 ends it. Channel 10 is drum pads.</description>
    </method>
    <method name="sustain">
      <digest>sustain down</digest>
      <description>Your sustain pedal: 1 is down and 0 is up.</description>
    </method>
    <method name="reward">
      <digest>reward</digest>
      <description>Strengthens what the last phrase used.</description>
    </method>
    <method name="punish">
      <digest>punish</digest>
      <description>Weakens what the last phrase used.</description>
    </method>
    <method name="forget">
      <digest>forget</digest>
      <description>Undoes what the last phrase taught the network.</description>
    </method>
    <method name="junction">
      <digest>junction network from to [level]</digest>
      <description>Cuts (0) or boosts (up to 1) a junction of pitch (notes) or rhythm (24ths of a beat). With no level, queries it.</description>
    </method>
    <method name="junction/restore">
      <digest>junction/restore network from to</digest>
      <description>Undoes the cut or boost of a junction.</description>
    </method>
    <method name="weight">
      <digest>weight node node weight</digest>
      <description>Couples the second oscillator node to the first.</description>
    </method>
    <method name="save">
      <digest>save name...</digest>
      <description>Stores the whole state in the data directory.</description>
    </method>
    <method name="recall">
      <digest>recall name...</digest>
      <description>Restores a saved state.</description>
    </method>
    <method name="capture">
      <digest>capture [name...]</digest>
      <description>Writes the last ten minutes as MIDI - done has the path.</description>
    </method>
    <method name="matrix">
      <digest>matrix [network]</digest>
      <description>Answered by odds, edits and a matrix for each row.</description>
    </method>
    <method name="health">
      <digest>health</digest>
      <description>Answered by health.</description>
    </method>
    <method name="values">
      <digest>values</digest>
      <description>Answered by a value for every control and playing voice, then done.</description>
    </method>
    <method name="describe">
      <digest>describe</digest>
      <description>Answered by a control for every control, then done.</description>
    </method>
    <method name="status">
      <digest>status</digest>
      <description>Answered by status lines, then done.</description>
    </method>
    <method name="voltage">
      <digest>voltage</digest>
      <description>Silent at 0, sparse and predictable when low, dense and varied when high. A sudden change makes an accent and a spike. (0 to 1, default 0.5, per voice)</description>
    </method>
    <method name="model">
      <digest>model</digest>
      <description>The model that generates the voice. (memristor, gale, circuit, oscillator, lstm, default memristor, per voice)</description>
    </method>
    <method name="voices">
      <digest>voices</digest>
      <description>How many voices play - auto also takes their roles, sounds, mix and ranges from the seeds. (1 to 16, or auto, default 1)</description>
    </method>
    <method name="mute">
      <digest>mute</digest>
      <description>Silences the voice, which goes on generating. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="plasticity">
      <digest>plasticity</digest>
      <description>How fast the network learns from its own playing - 0 turns feedback off. (0 to 1, default 0.5, per voice)</description>
    </method>
    <method name="random_seed">
      <digest>random_seed</digest>
      <description>Seeds the random streams. The same number gives the same music. (0 to 999999999, default 1)</description>
    </method>
    <method name="key">
      <digest>key</digest>
      <description>The key, such as G, F#m or D dorian - auto takes that of the seeds. (text, default auto)</description>
    </method>
    <method name="scale">
      <digest>scale</digest>
      <description>Moves every note to the nearest one of this scale - auto moves none. (auto, major, dorian, phrygian, lydian, mixolydian, minor, locrian, harmonic-minor, melodic-minor, pentatonic, minor-pentatonic, blues, whole-tone, chromatic, default auto)</description>
    </method>
    <method name="tuning">
      <digest>tuning</digest>
      <description>A Scala .scl file or an equal division such as 19edo, then an optional .kbm file. (text, default none)</description>
    </method>
    <method name="metre">
      <digest>metre</digest>
      <description>The time signature, from the next bar - auto takes that of the seeds. (text, default auto)</description>
    </method>
    <method name="low">
      <digest>low</digest>
      <description>The lowest note, before transposition. A bass's own default is 28. (0 to 127 MIDI, default 48, per voice)</description>
    </method>
    <method name="high">
      <digest>high</digest>
      <description>The highest note, before transposition. (0 to 127 MIDI, default 88, per voice)</description>
    </method>
    <method name="transpose">
      <digest>transpose</digest>
      <description>Transposes the notes. (-48 to 48 semitones, default 0, per voice)</description>
    </method>
    <method name="velocity">
      <digest>velocity</digest>
      <description>The velocity of an ordinary note. (1 to 127, default 84, per voice)</description>
    </method>
    <method name="accent">
      <digest>accent</digest>
      <description>How much louder strong beats are than weak ones. (0 to 1, default 0.5, per voice)</description>
    </method>
    <method name="articulation">
      <digest>articulation</digest>
      <description>The share of its written length that a note sounds. (0.05 to 1.5, default 0.92, per voice)</description>
    </method>
    <method name="lookahead">
      <digest>lookahead</digest>
      <description>How early ahead subscribers get events. (5 to 500 ms, default 40)</description>
    </method>
    <method name="tempo">
      <digest>tempo</digest>
      <description>Quarter notes a minute - auto takes that of the seeds. (20 to 400 bpm, or auto, default 108)</description>
    </method>
    <method name="groove">
      <digest>groove</digest>
      <description>Swing shaped by the oscillator's wave: 0 is straight, 1 is triplet swing. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="follow">
      <digest>follow</digest>
      <description>How tightly the clock follows taps and played notes - 0 follows only taps. (0 to 1, default 0)</description>
    </method>
    <method name="sync_offset">
      <digest>sync_offset</digest>
      <description>The delay of the clock's beat after a host's or a peer's. (-500 to 500 ms, default 0)</description>
    </method>
    <method name="midi_clock">
      <digest>midi_clock</digest>
      <description>Whether MIDI ports follow a clock, send one, or both. (both, in, out, off, default both)</description>
    </method>
    <method name="clocked_by">
      <digest>clocked_by</digest>
      <description>The oscillator node that times this voice - 0 keeps its own rhythm. (0 to 16, default 0, per voice)</description>
    </method>
    <method name="ecology">
      <digest>ecology</digest>
      <description>How strongly competing populations switch voices on and off. (0 to 1, default 0)</description>
    </method>
    <method name="memory">
      <digest>memory</digest>
      <description>How much context the network uses: from one note to the whole piece, with its themes. (0 to 1, default 1, per voice)</description>
    </method>
    <method name="form">
      <digest>form</digest>
      <description>The order of the sections, such as AABA - auto takes the forms of the seeds, and free never repeats a section. chart plays the first seed's own head and changes - fours also trades fours with you, and backing leaves the melody to you. (text, default auto)</description>
    </method>
    <method name="arrange">
      <digest>arrange</digest>
      <description>Gives a band an intro, breaks, a climax and dynamics. When off, the melody never rests or changes its level. (0 to 1, default 1)</description>
    </method>
    <method name="phrase">
      <digest>phrase</digest>
      <description>The length of a phrase. A section is two phrases. (1 to 16 bars, default 4)</description>
    </method>
    <method name="variation">
      <digest>variation</digest>
      <description>How much a theme changes when it recurs - 0 repeats it exactly. (0 to 1, default 0.3, per voice)</description>
    </method>
    <method name="role">
      <digest>role</digest>
      <description>The voice's part in the band. (melody, counter, bass, drums, chords, default melody, per voice)</description>
    </method>
    <method name="chords">
      <digest>chords</digest>
      <description>A progression to loop, such as C | Am | F G7 or I vi IV V - auto composes chords in the style of the seeds, and none leaves the band to follow the melody. (text, default auto)</description>
    </method>
    <method name="feel">
      <digest>feel</digest>
      <description>The bundled arrangement that an accompanying voice plays - auto takes the seeds' own band, or else the nearest arrangement. (auto, ballad, boogie, bossa, dance, downtempo, folk, funk, house, hymn, jig, rock, swing, waltz, default auto, per voice)</description>
    </method>
    <method name="cycle">
      <digest>cycle</digest>
      <description>The period of the voice's node when nothing drives it: its time constants. (0.5 to 64 beats, default 4, per voice)</description>
    </method>
    <method name="shape">
      <digest>shape</digest>
      <description>The ratio of the node's two time constants, which bends its contour. (1 to 4, default 2, per voice)</description>
    </method>
    <method name="bias">
      <digest>bias</digest>
      <description>The node's steady drive: how much of the range its line covers. (0 to 1, default 0.6, per voice)</description>
    </method>
    <method name="coupling">
      <digest>coupling</digest>
      <description>The weight from the node before: above 0 unison, below 0 taking turns. (-1 to 1, default -0.1, per voice)</description>
    </method>
    <method name="trigger">
      <digest>trigger</digest>
      <description>When the node plays: on a change of pitch, on every step, at each minimum, at each spike, or on every step of its turn. (change, step, minimum, spike, turn, default change, per voice)</description>
    </method>
    <method name="division">
      <digest>division</digest>
      <description>Steps a beat at which the node is read. (1 to 12, default 2, per voice)</description>
    </method>
    <method name="input">
      <digest>input</digest>
      <description>An external signal that entrains or clamps the nodes. Stream values to it. (-1 to 1, default 0)</description>
    </method>
    <method name="input_level">
      <digest>input_level</digest>
      <description>The amplitude of a sine that is added to the input. (0 to 1, default 0)</description>
    </method>
    <method name="input_cycle">
      <digest>input_cycle</digest>
      <description>The period of that sine. (0.5 to 128 beats, default 4)</description>
    </method>
    <method name="input_gain">
      <digest>input_gain</digest>
      <description>How strongly the input reaches the node - below 0 it is inverted. (-1 to 1, default 1, per voice)</description>
    </method>
    <method name="lock">
      <digest>lock</digest>
      <description>How much the voice loops: 0 not at all, 1 exactly, between them with mutations. Sets lock_pitch and lock_rhythm. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="lock_pitch">
      <digest>lock_pitch</digest>
      <description>Lock for the pitches alone. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="lock_rhythm">
      <digest>lock_rhythm</digest>
      <description>Lock for the rhythm alone. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="loop">
      <digest>loop</digest>
      <description>The length of the locked loop. (1 to 64 beats, default 8, per voice)</description>
    </method>
    <method name="morph">
      <digest>morph</digest>
      <description>The mix of the seeded style (0) and the one given by seed/morph (1). Sets morph_pitch and morph_rhythm. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="morph_pitch">
      <digest>morph_pitch</digest>
      <description>Morph for the pitches alone. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="morph_rhythm">
      <digest>morph_rhythm</digest>
      <description>Morph for the rhythm alone. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="respond">
      <digest>respond</digest>
      <description>Call and response: the voice is silent while you play, then answers. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="adapt">
      <digest>adapt</digest>
      <description>The voice follows your loudness and density, leaves your register free, and takes over your part when you stop. (0 to 1, default 1, per voice)</description>
    </method>
    <method name="quantise">
      <digest>quantise</digest>
      <description>When commands and control changes take effect. (now, beat, bar, default now)</description>
    </method>
    <method name="recover">
      <digest>recover</digest>
      <description>Revives a network that is dead, epileptic or resting. (0 to 1, default 1)</description>
    </method>
    <method name="snap">
      <digest>snap</digest>
      <description>Quantisation: 0 keeps the spikes' timing, 1 moves them to the clock's grid. (0 to 1, default 1, per voice)</description>
    </method>
    <method name="polyphony">
      <digest>polyphony</digest>
      <description>The most notes that spikes arriving together may sound. (1 to 4, default 3, per voice)</description>
    </method>
    <method name="octaves">
      <digest>octaves</digest>
      <description>How strongly the seeds are also wired into other octaves, to widen the range. (0 to 1, default 0, per voice)</description>
    </method>
    <method name="instrument">
      <digest>instrument</digest>
      <description>The sound of the voice: any General MIDI instrument or kit, by name. (text, default epiano, per voice)</description>
    </method>
    <method name="pan">
      <digest>pan</digest>
      <description>Left to right. (-1 to 1, default 0, per voice)</description>
    </method>
    <method name="level">
      <digest>level</digest>
      <description>The voice's fader: 0.5 is 6 dB below the default, and 1 is 6 dB above. (0 to 1, default 0.7, per voice)</description>
    </method>
    <method name="volume">
      <digest>volume</digest>
      <description>The master fader, before the limiter. (0 to 1, default 0.7)</description>
    </method>
    <method name="reverb">
      <digest>reverb</digest>
      <description>From dry to a large hall. (0 to 1, default 0.3)</description>
    </method>
    <method name="texture_level">
      <digest>texture_level</digest>
      <description>The fader of the audio model given by --texture. (0 to 1, default 0.7)</description>
    </method>
  </methodlist>
</c74object>
