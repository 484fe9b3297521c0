<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>agent</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.build.outputDirectory}</directory>
      <outputDirectory/>
      <includes>
        <include>io/nacosctl/agent/**</include>
      </includes>
    </fileSet>
    <fileSet>
      <directory>${project.build.outputDirectory}</directory>
      <!-- Agent.STARTER_FOLDER -->
      <outputDirectory>META-INF/nacosctl-starter</outputDirectory>
      <excludes>
        <exclude>io/nacosctl/agent/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
</assembly>
