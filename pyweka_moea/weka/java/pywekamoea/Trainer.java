package pywekamoea;

/** Learns a model. Messages describes the request and the reply. */
public interface Trainer {
  byte[] train(byte[] request) throws Exception;
}
