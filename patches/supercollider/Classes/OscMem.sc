// The connection to one oscmem server. There is one instance for each address, and one handler for each
// type and key, so that evaluating a line again replaces its earlier effect.
OscMem {
	classvar <all, <>program;
	const heartbeatTimeoutSeconds = 1, maxPendingMessages = 256, maxNoteBeats = 16, launchTimeoutSeconds = 120;

	var <addr, <connected = false, <values, <noteBuffer;
	var responders, handlers, topics, watchdog, lastHeartbeatTime = 0, ignoreHeartbeatsUntil = 0;
	// pendingMessages is a List while the server process starts, and nil otherwise.
	var process, launchCommand, pendingMessages, player, follower, input;

	*initClass {
		all = Dictionary.new;
		// `oscmem install` writes the executable's path to program.txt, as a desktop application's PATH may lack it.
		StartUp.add {
			var path = this.filenameSymbol.asString.dirname.dirname +/+ "program.txt";
			program = program ?? { if(File.exists(path)) { File.readAllString(path) } { "oscmem" } };
		};
		ShutDown.add { all.values.do(_.free) };
	}

	*new { |host = "127.0.0.1", port = 7744|
		var addr = NetAddr(host, port), key = [addr.ip, port];
		^all[key] ?? { all[key] = super.new.init(addr); all[key] }
	}

	init { |argAddr|
		addr = argAddr;
		values = IdentityDictionary.new;
		handlers = IdentityDictionary.new;
		noteBuffer = OscMemNoteBuffer.new;
		player = OscMemPlayer.new;
		topics = [];
		responders = OscMemReplies.fields.keys.asArray.collect { |type|
			OSCFunc({ |msg, time| this.prHandleReply(type, msg, time) }, "/oscmem/" ++ type, addr, NetAddr.langPort).fix
		};
		watchdog = SkipJack({ this.prCheckConnection }, 0.25, false, "oscmem " ++ addr.port);
		CmdPeriod.add(this);
		this.subscribe;
	}

	free {
		this.unfollow.unlisten.silence.send(\unsubscribe).quit;
		watchdog.stop;
		responders.do(_.free);
		CmdPeriod.remove(this);
		connected = false;
		all.removeAt([addr.ip, addr.port]);
	}

	// Server process

	boot { |arguments|
		var command = [program, "serve", "--port", addr.port, "--until-stdin-closes"];
		command = command ++ if(arguments.isString) { [arguments] } { arguments.asArray };
		// sclang cannot detect a failed launch, so a call with another program or other arguments replaces it.
		if(pendingMessages.notNil and: { launchCommand[0] == program } and: { arguments.isNil or: { launchCommand == command } }) {
			^this
		};
		if(this.prHasRecentHeartbeat(if(process.isNil) { 0.1 } { heartbeatTimeoutSeconds })) { ^this };
		launchCommand = command;
		pendingMessages = pendingMessages.copy ?? { List.new };
		// A server that is already running replies within this delay.
		SystemClock.sched(0.3) {
			if(launchCommand === command) { if(this.prHasRecentHeartbeat(0.15)) { this.prFlushPendingMessages } { this.prLaunchProcess } };
			nil
		};
	}

	quit {
		process !? {
			process.close;
			// Its last heartbeats are still in the socket buffer, and must not mark the server as connected.
			ignoreHeartbeatsUntil = Main.elapsedTime + 0.1;
			this.prSetConnected(false);
		};
		process = pendingMessages = nil;
	}

	// Commands

	send { |command ... args|
		var msg = ["/oscmem/" ++ command] ++ args;
		case
		{ pendingMessages.isNil } { addr.sendMsg(*msg) }
		{ pendingMessages.size < maxPendingMessages } { pendingMessages.add(msg) };
	}

	set { |... pairs| pairs.pairsDo { |name, value| this.send(name, value) } }

	setVoice { |voice ... pairs|
		pairs.pairsDo { |name, value| this.send("voice/%/%".format(voice, name), value) }
	}

	get { |name, action|
		var key = ("get " ++ name).asSymbol;
		this.on(\value, { |event|
			if(event[\name] == name.asSymbol) {
				this.on(\value, nil, key);
				(action ? { |value| "% = %".format(name, value).postln }).value(event[\value]);
			}
		}, key);
		this.send(name);
	}

	start { if(follower.isNil) { this.send(\start) } { follower.start } }

	stop {
		follower !? (_.cancelStart);
		this.send(\stop);
	}

	reset { this.send(\reset) }

	fill { this.send(\fill) }

	section { |name| this.send(\section, name) }

	end { this.send(\end) }

	sustain { |isDown = true| this.send(\sustain, isDown.asInteger) }

	step { |voice = 1| this.send(\step, voice) }

	seed { |style, beats|
		var items = if(style.isString) { [style] } { style.asArray };
		if(items.every { |item| item.isString or: { item.isKindOf(Symbol) } }) { ^this.send(\seed, *items) };
		this.send('seed/notes', *this.prToPitchBeatPairs(items, beats));
	}

	subscribe { |... argTopics|
		topics = argTopics;
		addr.sendMsg("/oscmem/subscribe", 0, \ahead, *topics);
	}

	// Handlers and playback

	on { |type, action, key = \default|
		if(OscMemReplies.fields[type].isNil and: { type != \connected }) {
			Error("OscMem: there is no % event; use connected or one of %"
				.format(type, OscMemReplies.fields.keys.asArray.sort)).throw
		};
		handlers[type] = (handlers[type] ?? { IdentityDictionary.new }).put(key, action);
	}

	play { |instrument = \default, voice, pairs, server|
		player.add(voice, Pbind(\instrument, instrument, *pairs.asArray), server ? Server.default)
	}

	silence { |voice| player.remove(voice) }

	listen { |source = 0, threshold = -45, server|
		this.unlisten;
		input = OscMemInput(this, source, threshold, server ? Server.default);
	}

	unlisten {
		input !? (_.free);
		input = nil;
	}

	isDrums { |voice| ^values["voice/%/role".format(voice).asSymbol] == \drums }

	follow { |clock, latency|
		clock = clock ? TempoClock.default;
		if(follower.isNil or: { follower.clock !== clock }) {
			this.unfollow;
			follower = OscMemFollower(this, clock);
		};
		follower.latency = latency;
	}

	unfollow {
		follower !? (_.free);
		follower = nil;
	}

	doOnCmdPeriod {
		player.clear;
		this.unlisten;
		follower !? (_.restartRoutine);
		pendingMessages = nil;
	}

	printOn { |stream| stream << "OscMem(" <<< addr.ip << ", " << addr.port << ")" }

	// Private

	prLaunchProcess {
		var initialQueue = pendingMessages;
		if(initialQueue.isNil) { ^this };
		if(program.basename != program and: { File.exists(program).not }) {
			pendingMessages = nil;
			"oscmem: % is missing; run `oscmem install supercollider` again".format(program).error;
			^this
		};
		this.prSetConnected(false);
		process !? (_.close);
		process = OscMemProcess(launchCommand);
		SystemClock.sched(launchTimeoutSeconds) {
			if(pendingMessages === initialQueue) {
				pendingMessages = nil;
				"oscmem: % did not reply in % s; see its output above, or set OscMem.program to its full path"
				.format(program, launchTimeoutSeconds).error;
			};
			nil
		};
	}

	// A flat Array is read as pitch and beats pairs if every second item is at most maxNoteBeats, as in [60, 1, 62, 0.5].
	prToPitchBeatPairs { |items, beats|
		items = items.deepCollect(2) { |item| if(item.isKindOf(Rest)) { \rest } { item } };
		if(items.first.isArray) { ^items.flatten };
		if(beats.isNil and: { items.size.even } and: { items.clump(2).every { |pair| pair[1] <= maxNoteBeats } }) {
			^items
		};
		^items.collect { |pitch, index| [pitch, (beats ? 0.5).asArray.wrapAt(index)] }.flatten
	}

	prHasRecentHeartbeat { |withinSeconds| ^connected and: { Main.elapsedTime - lastHeartbeatTime < withinSeconds } }

	prRequestRoles { addr.sendMsg("/oscmem/voice/*/role") }

	prFlushPendingMessages {
		pendingMessages.do { |msg| addr.sendMsg(*msg) };
		pendingMessages = nil;
	}

	prCheckConnection {
		if(this.prHasRecentHeartbeat(heartbeatTimeoutSeconds)) { ^this };
		this.prSetConnected(false);
		this.subscribe(*topics);
	}

	prSetConnected { |state|
		if(state == connected) { ^this };
		connected = state;
		"oscmem: % %:%".format(if(state) { "connected to" } { "lost" }, addr.ip, addr.port).postln;
		if(state) { this.prRequestRoles };
		if(state) { OscMemLatency.adjustLookahead(this, { this.prFlushPendingMessages }) } { this.prDispatchEvent(\off, ()) };
		this.prDispatchEvent(\connected, (connected: state));
	}

	prHandleReply { |type, msg, timetag|
		var event = ();
		// After a wall clock step, the scheduled releases of sounding notes have the wrong time, so release them now.
		if(OscMemWallClock.detectStep) { all.do { |client| client.prDispatchEvent(\off, ()) } };
		OscMemReplies.fields[type].do { |field, index| event[field] = msg[index + 1] };
		if(type == \clock and: { Main.elapsedTime > ignoreHeartbeatsUntil }) {
			lastHeartbeatTime = Main.elapsedTime;
			this.prSetConnected(true);
		};
		event[\wait_ms] !? { |waitMs|
			// A remote server's timetags use its own wall clock, which may differ from the local one.
			event[\time] = if(addr.isLocal and: { OscMemWallClock.isSettled }) { timetag } { thisThread.seconds + (waitMs / 1000) };
		};
		this.prDispatchEvent(type, event);
	}

	prDispatchEvent { |type, event|
		event[\pitch_classes] !? { |text| event[\pitch_classes] = text.asString.split($ ).reject(_.isEmpty).collect(_.asInteger) };
		switch(type,
			\note, {
				event[\duration] = event[\duration_ms] / 1000;
				event[\isDrum] = this.isDrums(event[\voice]);
				noteBuffer.add(event);
				player.play(event);
			},
			\off, { player.release },
			\value, {
				values[event[\name]] = event[\value];
				if(event[\name] == \role) { this.prRequestRoles };
			},
			\error, { "oscmem: %: %".format(event[\command], event[\text]).error }
		);
		handlers[type] !? { |actions| actions.values.do { |action| action.value(event) } };
	}
}
