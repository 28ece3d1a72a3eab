// A set of three sections, with cues and an ending. The sections are in set.yaml, beside this file.

(
var presetPath = thisProcess.nowExecutingPath.dirname +/+ "set.yaml";
var cuesByBar = Dictionary[
	4 -> { o.fill.section(\refrain) },
	8 -> { o.fill.section(\bridge) },
	12 -> { o.end }
];
s.waitForBoot {
	o = OscMem.new.boot.play;
	o.on(\beat, { |event| if(event[\beat] == 1) { cuesByBar[event[\bar]].value } }, \set);
	o.on(\section, { |event| "section % at bar %".format(event[\name], event[\bar]).postln }, \set);
	o.unfollow.stop.send(\preset, presetPath).start;
};
)
