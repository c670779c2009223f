package mronline.hook.evidence;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** A class as its file describes it. It is never loaded, so none of its code runs. */
final class ClassFile {
  private static final int MAJOR_VERSION_OFFSET = 6;

  final String name;
  /** Null for Object. */
  final String superName;
  final List<String> interfaces;
  /** By selector. */
  final Map<String, MethodCode> methods = new LinkedHashMap<>();
  private final int access;

  /** Without `withCode`, its methods look empty. It changes `bytes`. */
  ClassFile(String name, byte[] bytes, boolean withCode) throws IOException {
    this.name = name;
    try {
      // ASM refuses any Java newer than itself, though only a new kind of constant would stop it, and that throws.
      bytes[MAJOR_VERSION_OFFSET] = 0;
      bytes[MAJOR_VERSION_OFFSET + 1] = Opcodes.V1_8;
      ClassReader reader = new Reader(bytes);
      if (!name.equals(reader.getClassName())) {
        throw new IOException("the file holds another class");
      }
      access = reader.getAccess();
      superName = reader.getSuperName();
      interfaces = new ArrayList<>(Arrays.asList(reader.getInterfaces()));
      if (interfaces.contains(null)) {
        throw new IOException("an interface has no name");
      }
      reader.accept(new Methods(), ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES | (withCode ? 0 : ClassReader.SKIP_CODE));
    } catch (RuntimeException | StackOverflowError damage) {
      throw new IOException(damage);
    }
  }

  boolean isInterface() {
    return (access & Opcodes.ACC_INTERFACE) != 0;
  }

  boolean isAbstract() {
    return (access & Opcodes.ACC_ABSTRACT) != 0;
  }

  private final class Methods extends ClassVisitor {
    Methods() {
      super(Opcodes.ASM9);
    }

    @Override
    public MethodVisitor visitMethod(int flags, String methodName, String descriptor, String signature, String[] exceptions) {
      MethodCode method = new MethodCode(name, flags, methodName, descriptor);
      methods.put(method.selector, method);
      return method;
    }
  }

  private static final class Reader extends ClassReader {
    Reader(byte[] bytes) {
      super(bytes);
    }

    /** ASM copies each unknown attribute, at whatever length a damaged file claims. That could exhaust the heap. */
    @Override
    public byte[] readBytes(int offset, int length) {
      return new byte[0];
    }
  }
}
