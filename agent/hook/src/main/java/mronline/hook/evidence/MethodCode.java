package mronline.hook.evidence;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** What one method's instructions use. */
final class MethodCode extends MethodVisitor {
  static final String PATH = "org/apache/hadoop/fs/Path";
  private static final Type FILE_SYSTEM_PROVIDER = Type.getObjectType("java/nio/file/spi/FileSystemProvider");

  final String owner;
  final String selector;
  final int access;
  final List<Call> calls = new ArrayList<>();
  final List<String> instantiated = new ArrayList<>();
  /** Classes whose static fields it uses. */
  final List<String> initialised = new ArrayList<>();
  /** Class constants, from which reflection can make an instance. */
  final List<String> classConstants = new ArrayList<>();
  /** String constants that may name a class. */
  final List<String> possibleClassNames = new ArrayList<>();
  /** Whether it calls Class.forName or the like. Elsewhere such a string may as well be in a list of forbidden classes. */
  boolean findsClassByName;
  /** Whether it has a Path from anywhere but a call's result. */
  boolean holdsOwnPath;

  /** What was pushed last, if no call or field has been met since. */
  private Object lastConstant;

  MethodCode(String owner, int access, String name, String descriptor) {
    super(Opcodes.ASM9);
    this.owner = owner;
    this.access = access;
    this.selector = name + descriptor;
    this.holdsOwnPath = descriptor.contains(PATH + ";");
  }

  boolean is(int accessFlags) {
    return (access & accessFlags) != 0;
  }

  boolean isConstructor() {
    return selector.startsWith("<init>");
  }

  @Override
  public void visitMethodInsn(int opcode, String type, String name, String descriptor, boolean isInterface) {
    if (lastConstant instanceof Type && onlyNames(name, descriptor)) {
      classConstants.remove(classConstants.size() - 1);
    }
    findsClassByName |= descriptor.contains("(Ljava/lang/String;") && descriptor.endsWith(")Ljava/lang/Class;");
    if (!isHarmless(type, name)) {
      addCall(type, name + descriptor, opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE);
    }
    lastConstant = null;
  }

  /** Two calls that would be signs, but for their last argument. Jackson makes the second. */
  private boolean isHarmless(String type, String name) {
    return (type.equals("java/io/RandomAccessFile") && name.equals("<init>") && "r".equals(lastConstant))
        || (type.equals("java/util/ServiceLoader") && FILE_SYSTEM_PROVIDER.equals(lastConstant));
  }

  /** Mappers often name their driver's class like this, which brings none of its code into the task. */
  private static boolean onlyNames(String name, String descriptor) {
    return name.equals("desiredAssertionStatus") || (name.startsWith("getLog") && descriptor.startsWith("(Ljava/lang/Class;)"));
  }

  private void addCall(String type, String called, boolean dispatched) {
    // An array has only Object's methods.
    if (!type.startsWith("[")) {
      calls.add(new Call(type, called, dispatched));
    }
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    holdsOwnPath |= type.equals(PATH) || type.endsWith(PATH + ";");
    if (opcode == Opcodes.NEW) {
      instantiated.add(type);
    }
  }

  @Override
  public void visitFieldInsn(int opcode, String type, String name, String descriptor) {
    holdsOwnPath |= descriptor.endsWith(PATH + ";");
    if (opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC) {
      initialised.add(Objects.requireNonNull(type));
    }
    lastConstant = null;
  }

  @Override
  public void visitVarInsn(int opcode, int variable) {
    lastConstant = null;
  }

  @Override
  public void visitLdcInsn(Object constant) {
    lastConstant = null;
    if (constant instanceof Type && ((Type) constant).getSort() == Type.OBJECT) {
      classConstants.add(((Type) constant).getInternalName());
      lastConstant = constant;
    } else if (constant instanceof String) {
      String text = (String) constant;
      if (text.indexOf('.') > 0 && ClassNames.isPossible(text) && Character.isUpperCase(text.charAt(text.lastIndexOf('.') + 1))) {
        possibleClassNames.add(ClassNames.internal(text));
      }
      lastConstant = constant;
    } else {
      follow(constant);
    }
  }

  @Override
  public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
    Type result = Type.getReturnType(descriptor);
    if (result.getSort() == Type.OBJECT) {
      instantiated.add(result.getInternalName());
    }
    follow(bootstrap);
    for (Object argument : arguments) {
      follow(argument);
    }
    lastConstant = null;
  }

  /** A lambda's body and a method reference are handles. Either counts as called where it is made. */
  private void follow(Object constant) {
    if (constant instanceof ConstantDynamic) {
      ConstantDynamic computed = (ConstantDynamic) constant;
      follow(computed.getBootstrapMethod());
      for (int index = 0; index < computed.getBootstrapMethodArgumentCount(); index++) {
        follow(computed.getBootstrapMethodArgument(index));
      }
    } else if (constant instanceof Handle) {
      Handle handle = (Handle) constant;
      int tag = handle.getTag();
      if (tag == Opcodes.H_NEWINVOKESPECIAL) {
        instantiated.add(handle.getOwner());
      }
      if (tag >= Opcodes.H_INVOKEVIRTUAL) {
        // Its arguments come from elsewhere.
        holdsOwnPath |= handle.getDesc().contains(PATH + ";");
        addCall(handle.getOwner(), handle.getName() + handle.getDesc(), tag == Opcodes.H_INVOKEVIRTUAL || tag == Opcodes.H_INVOKEINTERFACE);
      }
    }
  }
}
