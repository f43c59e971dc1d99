// Runs on the audio thread, at 8 kHz: sends the microphone in 20 ms frames, and plays what comes.

const FRAME = 160;
const CUSHION = 3; // frames held back at the start of a sound, against jitter

class Handset extends AudioWorkletProcessor {
  heard = new Int16Array(FRAME);
  filled = 0;
  unplayed = [];
  position = 0;

  constructor() {
    super();
    this.port.onmessage = ({ data }) => {
      if (!this.unplayed.length) this.unplayed.push(new Int16Array(CUSHION * FRAME));
      this.unplayed.push(new Int16Array(data));
    };
  }

  process([[microphone]], [[speaker]]) {
    for (let i = 0; i < speaker.length; i++) {
      this.heard[this.filled++] = 32767 * Math.max(-1, Math.min(1, microphone?.[i] ?? 0));
      if (this.filled === FRAME) {
        this.port.postMessage(this.heard);
        this.filled = 0;
      }
      const [frame] = this.unplayed;
      speaker[i] = frame ? frame[this.position++] / 32768 : 0;
      if (this.position === frame?.length) {
        this.unplayed.shift();
        this.position = 0;
      }
    }
    return true;
  }
}

registerProcessor("handset", Handset);
