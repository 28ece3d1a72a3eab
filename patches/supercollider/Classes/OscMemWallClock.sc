// After a step of the wall clock, as on waking from sleep, scsynth's clock takes a minute or two to converge.
// Until then it delays timetagged bundles and runs them in a burst. So for settlingSeconds, an instance of this
// class is a proxy for the Server: it schedules each bundle in sclang, and sends it without a timetag.
OscMemWallClock {
	const stepThresholdSeconds = 0.25, settlingSeconds = 150;
	classvar offset, settledTime = 0;

	var server;

	// Returns whether the wall clock has stepped since the previous call.
	*detectStep {
		var previousOffset = offset;
		offset = Date.getDate.rawSeconds - Main.monotonicClockTime;
		if(previousOffset.isNil or: { absdif(offset, previousOffset) < stepThresholdSeconds }) { ^false };
		settledTime = Main.monotonicClockTime + settlingSeconds;
		^true
	}

	*isSettled { ^Main.monotonicClockTime >= settledTime }

	*wrapServer { |server| ^if(this.isSettled) { server } { super.newCopyArgs(server) } }

	*routeEvent { |event|
		if(this.isSettled) { ^event };
		^event.put(\schedBundleArray, { |lag, offset, server, bundles, latency|
			offset.schedBundleArrayOnClock(thisThread.clock, bundles, lag, this.wrapServer(server), latency)
		})
	}

	latency { ^server.latency }

	sendBundle { |latency ... messages|
		SystemClock.sched(latency ? 0) { server.sendBundle(nil, *messages); nil }
	}
}
