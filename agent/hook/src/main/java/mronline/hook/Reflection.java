package mronline.hook;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;

/** Finds Hadoop's private fields, and checks the methods that we override. */
public final class Reflection {
  private Reflection() {}

  /** An instance's field, declared in `owner` or above it. */
  public static Field field(Class<?> owner, String name, Class<?> type) throws NoSuchFieldException {
    for (Class<?> declarer = owner; declarer != null; declarer = declarer.getSuperclass()) {
      for (Field field : declarer.getDeclaredFields()) {
        if (field.getName().equals(name) && type.isAssignableFrom(field.getType()) && !Modifier.isStatic(field.getModifiers())) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    throw new NoSuchFieldException(owner.getSimpleName() + " has no " + type.getSimpleName() + " " + name);
  }

  @SuppressWarnings("unchecked")
  public static <T> T value(Field field, Object owner) {
    try {
      return (T) field.get(owner);
    } catch (IllegalAccessException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  public static void set(Field field, Object owner, Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException refused) {
      throw new IllegalStateException(refused);
    }
  }

  public static void requireConstant(Class<?> owner, String name, int value) throws ReflectiveOperationException {
    Field constant = owner.getDeclaredField(name);
    constant.setAccessible(true);
    if (constant.getInt(null) != value) {
      throw new NoSuchFieldException(owner.getSimpleName() + "." + name + " is not " + value);
    }
  }

  /** The JVM would pass over an override that no longer matches, or throw only when the method is first called. */
  public static void requireOverride(Class<?> theirs, Class<?> ours, String name) throws NoSuchMethodException {
    Method[] methods = Arrays.stream(theirs.getDeclaredMethods())
        .filter(method -> method.getName().equals(name))
        .toArray(Method[]::new);
    if (methods.length == 0) {
      throw new NoSuchMethodException(theirs.getSimpleName() + " has no method " + name);
    }
    for (Method method : methods) {
      if (ours.getDeclaredMethod(name, method.getParameterTypes()).getReturnType() != method.getReturnType()) {
        throw new NoSuchMethodException(theirs.getSimpleName() + "." + name + " returns another type");
      }
    }
  }
}
