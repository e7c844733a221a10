package pywekamoea;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;

/** The Java half of the training protocol; messages.py is the other. */
final class Messages {
  private static final int VERSION = 4;

  private Messages() {}

  static byte[] request(String learner, String[] options, Instances data) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(VERSION);
    writeText(out, learner);
    out.writeInt(options.length);
    for (String option : options) {
      writeText(out, option);
    }
    writeText(out, data.relationName());
    out.writeInt(data.classIndex());
    out.writeInt(data.numInstances());
    out.writeInt(data.numAttributes());
    for (int index = 0; index < data.numAttributes(); index++) {
      Attribute attribute = data.attribute(index);
      writeText(out, attribute.name());
      writeText(out, Attribute.typeToString(attribute));
      writeText(out, Columns.unit(attribute));
      out.writeInt(Columns.isOrdered(attribute) ? 1 : 0);
      out.writeInt(attribute.numValues());
      for (int code = 0; code < attribute.numValues(); code++) {
        writeText(out, attribute.value(code));
      }
      for (Instance row : data) {
        out.writeDouble(Columns.asWritten(row, index));
      }
    }
    for (Instance row : data) {
      out.writeDouble(row.weight());
    }
    return bytes.toByteArray();
  }

  private static void writeText(DataOutputStream out, String text) throws IOException {
    out.writeInt(text.length());
    out.writeChars(text);
  }

  static String readText(DataInputStream in) throws IOException {
    char[] text = new char[in.readInt()];
    for (int index = 0; index < text.length; index++) {
      text[index] = in.readChar();
    }
    return new String(text);
  }

  static double[] readNumbers(DataInputStream in) throws IOException {
    double[] numbers = new double[in.readInt()];
    for (int index = 0; index < numbers.length; index++) {
      numbers[index] = in.readDouble();
    }
    return numbers;
  }
}
