// Sends a TempoClock's position as /sync, four times a beat. Each bundle is timetagged one scsynth latency
// ahead, which is when patterns on that clock sound that position.
OscMemFollower {
	var client, <clock, <>latency, originBeats, routine, pendingStart;

	*new { |client, clock| ^super.newCopyArgs(client, clock).init }

	init {
		originBeats = clock.bars2beats(clock.bar);
		this.restartRoutine;
	}

	restartRoutine {
		this.free;
		if(clock.isRunning) { routine = Routine { loop { this.prSendSync; 0.25.wait } }.play(clock, 0.25) };
	}

	// Starts the server's bar 1 on the clock's next bar line.
	start {
		this.cancelStart;
		pendingStart = Routine {
			while { client.connected.not } { clock.beatsPerBar.wait };
			originBeats = clock.beats;
			this.prSendSync(["/oscmem/start"]);
		}.play(clock, -1);
	}

	cancelStart { pendingStart.stop }

	free {
		routine.stop;
		this.cancelStart;
	}

	prSendSync { |... extraMessages|
		var messages = [["/oscmem/sync", clock.beats - originBeats, clock.tempo * 60]] ++ extraMessages;
		var delay = latency ? Server.default.latency ? 0;
		if(client.addr.isLocal) {
			client.addr.sendBundle(delay, *messages)
		} {
			SystemClock.sched(delay) { client.addr.sendBundle(nil, *messages); nil }
		}
	}
}
