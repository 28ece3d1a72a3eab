// Drums, cues and the audio input. Put on headphones, and evaluate one line at a time.

o = OscMem.new.boot.send(\preset, "funk");
o.play.start; // A voice whose role is drums plays the built-in kit.
o.listen; // Sing or play one note at a time: the band follows you.
o.fill;
o.section(\break);
o.unlisten.end;
